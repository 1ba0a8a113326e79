"""Three corpora that anyone can rebuild from public files, which are downloaded once and checked.

The project holds none of their text. None of them is about mental health.
"""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pooch
import yaml

from ..corpus import About, Corpus
from ..support.errors import InputError

# A source file is named OWNER/REPOSITORY/COMMIT/PATH, both at this address and in the downloads folder.
ADDRESS = "https://raw.githubusercontent.com"
PRESS = "dwillis/congress-press/cb310b4b14df324fd2e3c684975d9f4989b086d8/data/2025"
LEGISLATORS = "unitedstates/congress-legislators/6ac17cb694e372ea67df171e3257be1a46acc4da"
CASINO = "kushalchawla/CaSiNo/2f6ed4a6a55110152a7699fbaa8150d6036314be/data/split"

MONTHLY_SHA256 = [
    "5c32b90ee4e496501a9ee2ac7a3cb26a6ba24031079897bd6b351d604ccef3c9",
    "b681e056783db75fecc763d2848c85abaabb5bfed53c64bffd48c6fdf28390c7",
    "ef3cfcf6bbf04044cbf0d0c0deecbe08ff13362b2a6e8634eebb8d920b289ffd",
    "d53bf890f2be640cdab7ed28fb5be364b92ace4953b1e7603c2211b6c183629d",
    "646f9d34e767435db79b315815121cf1b1b7669156c862745f8ac7568c4f4bf0",
    "c6ce7014ddb5797f08f2db9e78a1228f2a1c47e875642873f3446561e4313b5a",
    "55f1f6970decae73fb19b9a3778589124199fb8fdf45acd83c081035c32765ef",
    "4f9078f822ea4dcc2c2fb2bf85253c0f2e3ff1f3d4936ffaedb888dc78ba858e",
    "f9f6cd3d408bfa1aee7a8b9023d8ad835daf61ad0511accf4a3a6d91054c61a7",
    "65097a78bbfc2446dee357ec767a82bf792e697def278d6e2406bb0431ba1cab",
    "1ce13c4ce906c8f495014d0714379f76bf737dbe1ecf7132ce6a8bbf6d1a41a3",
    "54f8eb1c7a4281ab3e634d319d515627fae85df3998f125ec1c1cfeafef9fafd",
]
RELEASE_FILES = {f"{PRESS}/2025-{month:02}.jsonl": sha256 for month, sha256 in enumerate(MONTHLY_SHA256, 1)}
SEATS_FILE = f"{LEGISLATORS}/committee-membership-current.yaml"
SEATS_SHA256 = "4b6816aa4d4716a8b6f91725a04eb12d9898f6e80c3be0613150c03d3f92059f"
DIALOGUE_FILES = {
    f"{CASINO}/casino_train.json": "6b953d153fc8c78f27e911c1439b93b9b3519357e3ba825091b2e567845ba3a7",
    f"{CASINO}/casino_valid.json": "91f2d1f09accedf98667ac081fd5083752738390734e991601b036643da077e0",
    f"{CASINO}/casino_test.json": "bf6da2d7c105396300d85a65819c04d99304ac9abb8a590ba342fd0c86b4dd12",
}

FEWEST_TITLES = 10
ARMED_SERVICES = ["HSAS", "SSAS"]
DEAL_BUTTONS = {"Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away"}
CONGRESS = (
    "Each subject is a member of the US Congress, and each writing the title of a 2025 press release. "
    "Titles are from Derek Willis's congress-press (MIT), and seats from congress-legislators (CC0)."
)


def committee() -> Corpus:
    """Return members of Congress and their press titles. A positive sits on an Armed Services Committee."""
    seats = committee_seats()
    titles = press_titles(seats)
    armed_services = seats["subject"][seats["committee"].isin(ARMED_SERVICES)]
    labels = titles["subject"].isin(armed_services).groupby(titles["subject"]).first()
    about = About(f"{CONGRESS} A positive sits on an Armed Services Committee, one of six committees tried.")
    return Corpus(labels.to_frame("label"), titles, "committee", about)


def senators() -> Corpus:
    """Return members of Congress and their press titles. A positive is a senator."""
    titles = press_titles(committee_seats())
    labels = titles.groupby("subject")["chamber"].last() == "Senate"
    about = About(f"{CONGRESS} A positive is a senator.")
    return Corpus(labels.to_frame("label"), titles, "senators", about)


def negotiations() -> Corpus:
    """Return dialogues and their turns. In a positive, one of the two negotiators was left dissatisfied."""
    labels, turns = {}, []
    for name, sha256 in DIALOGUE_FILES.items():
        for dialogue in json.loads(fetch(name, sha256).read_bytes()):
            subject = str(dialogue["dialogue_id"])
            answers = [person["outcomes"]["satisfaction"] for person in dialogue["participant_info"].values()]
            labels[subject] = any("dissatisfied" in answer for answer in answers)
            turns += [(subject, turn["text"]) for turn in dialogue["chat_logs"] if turn["text"] not in DEAL_BUTTONS]
    about = About(
        "Each subject is a negotiation between two campers, and each writing a turn. In a positive, one of them "
        "said afterwards that they were dissatisfied. From CaSiNo (Chawla et al., NAACL 2021, CC BY 4.0)."
    )
    writings = pd.DataFrame(turns, columns=["subject", "text"])
    return Corpus(pd.Series(labels).to_frame("label"), writings, "negotiations", about)


CORPORA: dict[str, Callable[[], Corpus]] = {"committee": committee, "senators": senators, "negotiations": negotiations}


def committee_seats() -> pd.DataFrame:
    """Return one row for each seat: the `committee`, and the `subject` who holds it."""
    members_of = yaml.safe_load(fetch(SEATS_FILE, SEATS_SHA256).read_bytes())
    seats = [(code, member["bioguide"]) for code, members in members_of.items() for member in members]
    return pd.DataFrame(seats, columns=["committee", "subject"])


def press_titles(seats: pd.DataFrame) -> pd.DataFrame:
    """Return the `subject`, `chamber`, `date` and `text` of the titles by members with `seats`, oldest first."""
    seated, rows = set(seats["subject"]), []
    for name, sha256 in RELEASE_FILES.items():
        for line in fetch(name, sha256).read_bytes().splitlines():
            release = json.loads(line)
            member = release["member"] or {}
            if release["title"] and release["date"] and member.get("bioguide_id") in seated:
                text = without_name(release["title"], member["name"])
                rows.append((member["bioguide_id"], member["chamber"], release["date"], text))
    titles = pd.DataFrame(rows, columns=["subject", "chamber", "date", "text"])
    titles = titles.sort_values("date", kind="stable").drop_duplicates(["subject", "text"])
    return titles[titles.groupby("subject")["text"].transform("size") >= FEWEST_TITLES]


def without_name(title: str, name: str) -> str:
    """Return a `title` with "Member" for each word of the `name` that is over two letters long."""
    own_words = set(re.findall(r"\w{3,}", name.lower()))
    return re.sub(r"\w+", lambda word: "Member" if word[0].lower() in own_words else word[0], title)


def fetch(name: str, sha256: str) -> Path:
    """Return the path of a source file that has this checksum, downloading it if it is not there yet."""
    folder = os.environ.get("ERISK_DOWNLOADS") or pooch.os_cache("erisk")
    path, url = Path(folder).expanduser() / name, f"{ADDRESS}/{name}"
    try:
        if not path.exists():
            pooch.retrieve(url, sha256, path.name, path.parent)
        found = pooch.file_hash(str(path))
    except ValueError:
        raise InputError(f"What came from {url} has the wrong checksum. Put a true copy at {path}.") from None
    except OSError as error:
        problem = type(error).__name__
        raise InputError(f"Could not fetch {url} ({problem}). Download it by hand, and put it at {path}.") from None
    # pooch would overwrite a file with another checksum, and it may be one that the user wants.
    if found != sha256:
        raise InputError(f"{path} has the wrong checksum. Move it away, or replace it with a copy of {url}.")
    return path
