"""report.html: what a run found and the evidence for it, in one file that needs no network."""

import base64
import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import lxml.html
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..support import caveats
from .table import Table

# The findings on the first screen, each under the question that it answers.
VERDICTS = {
    "results_finding": "Do the papers' systems work here?",
    "claims_finding": "Do the papers' claims hold?",
    "detector_finding": "Can a system do better?",
}
CAVEATS = {
    "published_finding": "Does it match the published numbers?",
    "paired_finding": "Could it be chance?",
    "robustness_finding": "Would another split or reading agree?",
}
LEADERBOARDS = ["leaderboard_erde50", "leaderboard", "erde_causes", "results", "leaderboard_by_writing"]
ALWAYS_OPEN = ["leaderboard_erde50", "leaderboard", "tvt_table_5", "tvt_table_6"]
MOST_ROWS_OPEN = 12
DOWNLOADS = {"csv": ("CSV", "text/csv"), "tex": ("LaTeX", "application/x-tex"), "pdf": ("PDF", "application/pdf")}
EMS_TO_A_LETTER, EMS_TO_A_SMALL_LETTER, EMS_OF_PADDING = 0.68, 0.48, 0.8  # enough for a wide font


@dataclass(eq=False)
class Exhibit:
    """A stored table, figure or finding.

    Args:
        name: As it was stored.
        note: What was stored with it: its `kind`, its `place`, and any `evidence`.
        table: Its caption and numbers.
        files: The content of each of its files, by suffix.
    """

    name: str
    note: dict[str, Any]
    table: Table
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def is_finding(self) -> bool:
        """Whether it is a sentence, and not a table or a figure."""
        return self.note["kind"] == "finding"

    @property
    def is_short(self) -> bool:
        """Whether it can stand unfolded without pushing the rest out of sight."""
        return "png" in self.files or not self.table.folded and len(self.table.data) <= MOST_ROWS_OPEN

    @property
    def anchor(self) -> str:
        """Its id in the page, which may hold no blank."""
        return self.name.replace(" ", "~")

    @cached_property
    def caption(self) -> str:
        """A finding's sentence, or what stands above a table or a figure."""
        return self.note["caption"] if self.is_finding else self.table.full_caption()

    @cached_property
    def caveat(self) -> str:
        """What must stand beside it, if its caption does not already say so."""
        is_due = caveats.shows_detector([self.name.capitalize(), self.caption, *self.table.words()])
        return caveats.DETECTOR if is_due and caveats.DETECTOR not in self.caption else ""

    @property
    def image(self) -> str:
        """A figure as a data: address. It is empty for a table, and for a figure whose file is gone."""
        return data_address("image/png", self.files["png"]) if "png" in self.files else ""

    @property
    def downloads(self) -> list[tuple[str, str, str]]:
        """The label, file name and data: address of each of its files that a reader may save."""
        return [
            (label, f"{self.name}.{suffix}", data_address(media_type, self.files[suffix]))
            for suffix, (label, media_type) in DOWNLOADS.items()
            if suffix in self.files
        ]


@dataclass
class Section:
    """The `findings` and other `exhibits` of one `notebook`, under its `title` and `question`."""

    notebook: str
    title: str
    question: str
    findings: list[Exhibit]
    exhibits: list[Exhibit]


def report_page(
    about: dict[str, Any], exhibits: list[Exhibit], headings: dict[str, tuple[str, str]], notice: str
) -> str:
    """Return the page for a run.

    Args:
        about: What to say of the run and its corpus. It is empty if no run has been started.
        exhibits: Those that still stand, in any order.
        headings: The title and question of each notebook that made one.
        notice: A sentence on what is out of date, if anything is.
    """
    exhibits = sorted(exhibits, key=order_of)
    sections = sections_of(exhibits, headings)
    findings = {exhibit.name: exhibit for exhibit in exhibits if exhibit.is_finding}
    evidence = evidence_for(exhibits)
    numbered = [exhibit for section in sections for exhibit in section.exhibits]
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    return environment.get_template("report.html.jinja").render(
        about=about,
        notice=notice,
        sections=sections,
        warnings=[finding for finding in findings.values() if finding.caption.startswith("Warning:")],
        verdicts={question: findings[name] for name, question in VERDICTS.items() if name in findings},
        caveats={question: findings[name] for name, question in CAVEATS.items() if name in findings},
        evidence=evidence,
        numbers={exhibit: number for number, exhibit in enumerate(numbered, start=1)},
        unfolded=[exhibit for section in sections for exhibit in unfolded_in(section, evidence)],
        laid_out=laid_out,
        no_diagnosis=caveats.NO_DIAGNOSIS,
    )


def order_of(exhibit: Exhibit) -> tuple[str, int, int, str]:
    """Return what sorts an `exhibit` into its place. The leaderboards belong to no notebook, and come first."""
    notebook, place = exhibit.note["place"]
    rank = LEADERBOARDS.index(exhibit.name) if exhibit.name in LEADERBOARDS else len(LEADERBOARDS)
    return notebook, rank, place, exhibit.name


def sections_of(exhibits: list[Exhibit], headings: dict[str, tuple[str, str]]) -> list[Section]:
    """Return a section for each notebook of some `exhibits` in order, under its title and question in `headings`."""
    sections = []
    for notebook, group in groupby(exhibits, lambda exhibit: exhibit.note["place"][0]):
        title, question = headings[notebook] if notebook else ("Leaderboard", "How does every system score?")
        section = Section(notebook, title, question, [], [])
        for exhibit in group:
            (section.findings if exhibit.is_finding else section.exhibits).append(exhibit)
        sections.append(section)
    return sections


def evidence_for(exhibits: list[Exhibit]) -> dict[Exhibit, Exhibit]:
    """Return the evidence of each finding among some `exhibits` in order: the one it names, or else the last before."""
    named = {exhibit.name: exhibit for exhibit in exhibits if not exhibit.is_finding}
    latest, evidence = {}, {}
    for exhibit in exhibits:
        notebook = exhibit.note["place"][0]
        if not exhibit.is_finding:
            latest[notebook] = exhibit.name
        elif (name := exhibit.note.get("evidence") or latest.get(notebook)) in named:
            evidence[exhibit] = named[name]
    return evidence


def unfolded_in(section: Section, evidence: dict[Exhibit, Exhibit]) -> list[Exhibit]:
    """Return the exhibits of a `section` that start open: the main results, or else its first short `evidence`."""
    main = [exhibit for exhibit in section.exhibits if exhibit.name in ALWAYS_OPEN]
    short = [exhibit for exhibit in section.exhibits if exhibit.is_short]
    cited = [exhibit for exhibit in short if exhibit in evidence.values()]
    figures = [exhibit for exhibit in short if "png" in exhibit.files and not exhibit.name.startswith("toy_")]
    return main or (cited + figures + short)[:1]


def laid_out(table: Table) -> tuple[str, int]:
    """Return a `table` as HTML with the cells that name its rows marked, and the ems of width that it needs at least.

    The page keeps those cells in view on a narrow screen, and shrinks the type until that width fits the paper.
    """
    root = lxml.html.fragment_fromstring(table.html(), create_parent="div")
    rows = [list(row) for row in root.iter("tr")]
    columns = list(zip(*(row for row in rows if len(row) == len(rows[0])), strict=True))
    of_systems = [column for column in columns if column[0].text_content() == "system"]
    for column in (of_systems or columns)[:1]:
        for cell in column:
            cell.classes.add("name")
    ems = sum(max(map(least_width, column)) for column in columns)
    return lxml.html.tostring(root, encoding="unicode"), math.ceil(ems)


def least_width(cell: lxml.html.HtmlElement) -> float:
    """Return the ems that a table's `cell` needs for its longest word, or for its interval, which never wraps."""
    words = [len(word) * EMS_TO_A_LETTER for text in cell.itertext() for word in text.split()]
    intervals = [len(small.text_content()) * EMS_TO_A_SMALL_LETTER for small in cell.iter("small")]
    return max(words + intervals, default=0) + EMS_OF_PADDING


def data_address(media_type: str, content: bytes) -> str:
    """Return an address that holds a file's `content` itself, so that the page can be mailed alone."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
