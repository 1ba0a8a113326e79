"""Read a folder of format 1 as if it were current. Its files stay as they are until something replaces them.

Format 1 deleted whatever went out of date, and recorded no versions. So all that it holds was current under the
choices in its manifest, and one version can stand for it all.
"""

from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow.parquet as pq

from ..choices import choices_behind
from ..display.plot import Plot

if TYPE_CHECKING:
    from .folder import RunFolder

VERSION = "format 1"


def manifest(old: dict[str, Any]) -> dict[str, Any]:
    """Return an `old` manifest in format 2, which remembers the choices that the old files were made under."""
    new = old | {"format": 2, "format_1_choices": dict(old.get("choices", {}))}
    if "corpus" in old:
        new["corpus"] = old["corpus"] | {"path": "" if old["corpus"]["source"] == "sotu" else None}
    return new


def table(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the `rows` of a stored table with every column of format 2. Format 1 chose only for ERDE50."""
    if name.startswith("decisions/") and "aim" not in rows:
        return rows.assign(aim=rows["selected_on"].map({"validation": "erde50"}).fillna("").astype("str"))
    return rows


def note(folder: "RunFolder", name: str, old: dict[str, Any]) -> dict[str, Any]:
    """Return the `old` note of the table `name` with a record for each of its parts."""
    choices = folder.manifest.get("format_1_choices", {})
    new = {key: value for key, value in old.items() if key != "sources"}

    def record(choice_names: Any, parts: Any = (), **more: Any) -> dict[str, Any]:
        sources = {f"choices|{choice}": repr(choices.get(choice)) for choice in choice_names}
        return {
            "version": VERSION,
            "sources": sources | dict.fromkeys(parts, VERSION),
            "notebook": "",
            "time": 0,
        } | more

    kind, _, own_name = name.partition("/")
    if kind == "scores":
        behind = choices_behind(own_name) if old["origin"] == "paper" else []
        new["parts"] = {f"{name}|{by}": record(behind) for by in distinct(folder, name, ["by"])["by"]}
    elif kind == "decisions":
        new["parts"] = {}
        rows = table(name, distinct(folder, name, ["system", "by", "origin", "selected_on", "threshold"]))
        for (system, by, aim), own in rows.groupby(["system", "by", "aim"]):
            scores = [f"scores/{system}|{by}"] * (f"scores/{system} by {by}" in old["sources"])
            batches = old_parts(folder, [source for source in old["sources"] if source.startswith("decisions/")])
            behind = ["delay", "certain"] if aim else ["certain"] * bool((own["threshold"] == 1).any())
            about = {"origin": own["origin"].iloc[0], "selected_on": own["selected_on"].iloc[0]}
            new["parts"][f"{name}|{system}|{by}|{aim}"] = record(behind, scores + batches, **about)
    elif kind == "exhibits":
        behind = choices if "choices" in old["sources"] else []
        new["parts"] = {name: record(behind, old_parts(folder, old["sources"]), notebook=old["place"][0])}
        if old["kind"] not in ("table", "finding"):
            new |= {"kind": "figure", "plot": vars(Plot.of_kind(old["kind"], **old["options"]))}
    return new


def old_parts(folder: "RunFolder", sources: list[str]) -> list[str]:
    """Return the parts that some `sources` of format 1 stand for."""
    parts = []
    for source in sources:
        if source.startswith("scores/"):
            parts.append("|".join(source.rsplit(" by ", 1)))
        elif source.startswith("decisions/"):
            parts += folder.note(source).get("parts", [f"{source}|||"])
    return parts


def distinct(folder: "RunFolder", name: str, columns: list[str]) -> pd.DataFrame:
    """Return the distinct values of some `columns` in the table `name`."""
    with pq.ParquetFile(folder.file(name)) as file:
        return file.read(columns).to_pandas().drop_duplicates()
