"""One eRisk XML file: a subject's id, and the title, date and text of each writing."""

import io

from lxml import etree

from ...support.errors import InputError

FIELDS = ("TITLE", "DATE", "TEXT")
DECLARATIONS = """
<!ELEMENT INDIVIDUAL (ID, WRITING*)> <!ELEMENT WRITING (TITLE, DATE, INFO, TEXT)> <!ELEMENT ID (#PCDATA)>
<!ELEMENT TITLE (#PCDATA)> <!ELEMENT DATE (#PCDATA)> <!ELEMENT INFO (#PCDATA)> <!ELEMENT TEXT (#PCDATA)>
"""
USUAL_LAYOUT = etree.DTD(io.StringIO(DECLARATIONS))
STRAY_TEXT = """
ID[2] | .//WRITING[not(TITLE | TEXT | DATE)] | .//WRITING/TITLE[2] | .//WRITING/DATE[2] | .//WRITING/TEXT[2]
| .//TEXT[not(parent::WRITING)] | .//WRITING[text()[normalize-space()]] | *[not(self::WRITING)][*][not(WRITING)]
| .//WRITING[not(TEXT)][*[not(self::TITLE | self::DATE | self::INFO)]]
"""
CAUSES = "a bare & or <, a control character, text that is not UTF-8, a file cut short or a text over 10 MB"
SETTINGS = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
QUICK_PARSER = etree.XMLParser(remove_blank_text=True, collect_ids=False, **SETTINGS)


def read_xml(where: str, data: bytes) -> tuple[str, list[str | None]]:
    """Return the id in `data`, and the FIELDS of one writing after another. `where` names the file."""
    try:
        root = etree.fromstring(data, QUICK_PARSER)
    except etree.XMLSyntaxError as error:
        line, column = error.position  # lxml's own message may quote a writing
        raise InputError(f"{where}, line {line}, column {column}: broken XML. Look for {CAUSES}.") from None
    if root.getroottree().docinfo.doctype and (entity := next(root.iter(etree.Entity), None)) is not None:
        raise InputError(f"{where}, line {entity.getparent().sourceline}: XML entities are not read.")
    if root.tag != "INDIVIDUAL":
        raise InputError(f"{where} is not an eRisk file: its outermost element is not <INDIVIDUAL>.")
    subject = root.findtext("ID", "").strip()
    # Once the layout is known to be the usual one, the fields need no look-up, which is much faster.
    if USUAL_LAYOUT.validate(root):
        return subject, [element.text for element in root.iter(*FIELDS)]
    root = etree.fromstring(data, etree.XMLParser(**SETTINGS))  # blanks between markup may part words
    if stray := root.xpath(STRAY_TEXT):
        expected = "one <ID>, and <WRITING> elements that each hold one <TITLE>, <DATE> and <TEXT>"
        raise InputError(f"{where}, line {stray[0].sourceline}: expected {expected}.")
    fields = (writing.find(field) for writing in root.iter("WRITING") for field in FIELDS)
    return subject, [None if field is None else "".join(field.itertext()) for field in fields]
