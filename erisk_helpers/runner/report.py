"""report.html: a run's findings, then its tables and figures, in one file that needs no network."""

import base64
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from ..exhibits import Picture, load_exhibit
from ..io import paths
from ..io.files import write_atomically
from ..io.run_folder import RunFolder

LEADING_NOTEBOOKS = ["05", "09", "06"]  # their findings answer the main questions
LEADERBOARD = ["leaderboard", "leaderboard_erde50"]


def write_report(folder: RunFolder) -> Path:
    titles = {path.name[:2]: path.stem for path in paths.shipped("notebooks").glob("*.ipynb")}
    exhibits = []
    for name in folder.names("exhibits"):
        note, table = load_exhibit(folder, name)
        exhibit = note | {"name": name, "notebook": titles.get(note["place"][0], note["place"][0])}
        image = folder.path / f"figures/{name}.png"
        if note["kind"] == "table":
            exhibit["html"] = table._repr_html_()
        elif image.exists():
            picture = Picture(image.read_bytes(), table)
            exhibit |= {"png": base64.b64encode(picture.png).decode(), "html": picture.caption_html()}
        exhibits.append(exhibit)
    exhibits.sort(key=lambda exhibit: exhibit["place"])

    order = {number: rank for rank, number in enumerate(LEADING_NOTEBOOKS)}
    findings = [exhibit for exhibit in exhibits if exhibit["kind"] == "finding"]
    shown = [exhibit for exhibit in exhibits if "html" in exhibit and exhibit["name"] not in LEADERBOARD]
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    page = environment.get_template("report.html.jinja").render(
        manifest=folder.manifest,
        findings=sorted(findings, key=lambda finding: order.get(finding["place"][0], len(order))),
        leaderboard=[exhibit for exhibit in exhibits if exhibit["name"] in LEADERBOARD],
        sections={title: list(part) for title, part in groupby(shown, lambda exhibit: exhibit["notebook"])},
    )
    write_atomically(folder.path / "report.html", page)
    return folder.path / "report.html"
