"""One eRisk XML file: a subject's id, and the title, date and text of each writing."""

import io
from typing import NamedTuple

from lxml import etree

from ..errors import InputError

FIELDS = ("TITLE", "DATE", "TEXT")
USUAL_LAYOUT = """
<!ELEMENT INDIVIDUAL (ID, WRITING*)> <!ELEMENT WRITING (TITLE, DATE, INFO, TEXT)> <!ELEMENT ID (#PCDATA)>
<!ELEMENT TITLE (#PCDATA)> <!ELEMENT DATE (#PCDATA)> <!ELEMENT INFO (#PCDATA)> <!ELEMENT TEXT (#PCDATA)>
"""


class SubjectXml(NamedTuple):
    subject: str
    cells: list[str | None]  # FIELDS, for one writing after another


class XmlReader:
    """Reads with entities and the network off."""

    def __init__(self) -> None:
        self._usual = etree.DTD(io.StringIO(USUAL_LAYOUT))
        self._parser = etree.XMLParser(
            resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, collect_ids=False
        )

    def read(self, where: str, data: bytes) -> SubjectXml:
        try:
            root = etree.fromstring(data, self._parser)
        except etree.XMLSyntaxError as error:
            line, column = error.position
            raise InputError(f"{where}, line {line}, column {column}: broken XML. {_hint(error)}") from None
        if root.getroottree().docinfo.doctype and (entity := next(root.iter(etree.Entity), None)) is not None:
            line = entity.getparent().sourceline
            raise InputError(f"{where}, line {line}: XML entities are not read. Write their text out.")
        if root.tag != "INDIVIDUAL":
            raise InputError(f"{where} is not an eRisk file: its outermost element is not <INDIVIDUAL>.")
        # Once the layout is known to be the usual one, the fields need no look-up, which is much faster.
        if self._usual.validate(root):
            cells = [element.text for element in root.iter(*FIELDS)]
        else:
            cells = _look_up(where, root)
        return SubjectXml(root.findtext("ID", "").strip(), cells)


def _look_up(where: str, root: etree._Element) -> list[str | None]:
    """Allow fields that are absent, in another order or with markup inside, but lose no text."""
    stray = root.xpath(
        "ID[2] | .//WRITING[not(TITLE | TEXT | DATE)] | .//WRITING/TITLE[2] | .//WRITING/DATE[2]"
        " | .//WRITING/TEXT[2] | .//TEXT[not(parent::WRITING)] | .//WRITING[text()[normalize-space()]]"
        " | .//WRITING[not(TEXT)][*[not(self::TITLE | self::DATE | self::INFO)]]"
        " | *[not(self::WRITING)][*][not(WRITING)]"
    )
    if stray:
        raise InputError(
            f"{where}, line {stray[0].sourceline}: expected one <ID>, and <WRITING> elements that each "
            "hold one <TITLE>, <DATE> and <TEXT>."
        )
    fields = (writing.find(field) for writing in root.iter("WRITING") for field in FIELDS)
    return [None if field is None else "".join(field.itertext()) for field in fields]


def _hint(error: etree.XMLSyntaxError) -> str:
    """lxml's own message may quote a writing."""
    codes = etree.ErrorTypes
    if error.code == codes.ERR_INVALID_ENCODING:
        return "Its bytes are not in its declared encoding. Save it as UTF-8."
    if error.code == codes.ERR_INVALID_CHAR:
        return "It has a control character, or is not in the UTF-8 encoding."
    if error.code == codes.ERR_DOCUMENT_EMPTY:
        return "The file is empty, or does not begin with a tag."
    return "Look for a bare & or <, an entity, a tag left open, a file cut short or a text over 10 MB."
