"""Which notebooks to run, and with what. All is checked before a kernel starts, since papermill only warns."""

import ast
import json
import re
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..choices import Choices
from ..errors import InputError

BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def find_notebooks(folder: Path, only: str = "") -> list[Path]:
    """The numbered notebooks in order, or those that a text such as "01-05,09" picks."""
    notebooks = sorted(folder.glob("[0-9][0-9]_*.ipynb"))
    numbers = {int(path.name[:2]) for path in notebooks}
    if not notebooks:
        raise InputError(f"{folder} holds no notebooks named like 01_data_split.ipynb.")
    wanted: set[int] = set()
    for part in only.split(",") if only else []:
        span = re.fullmatch(r"\s*(\d\d?)(?:-(\d\d?))?\s*", part)
        ends = [int(span[1]), int(span[2] or span[1])] if span else []
        if not ends or ends[0] > ends[1] or not numbers.issuperset(ends):
            known = f"{min(numbers):02} to {max(numbers):02}"
            raise InputError(f"--only takes notebook numbers from {known}, as in 01-05,09, and not {part!r}.")
        wanted.update(range(ends[0], ends[1] + 1))
    return [path for path in notebooks if not only or int(path.name[:2]) in wanted]


def declared(notebook: Path) -> dict[str, Any]:
    """The names and defaults in a notebook's parameters cell."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        sources = ["".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        lines = [line for line in ast.parse("\n".join(sources)).body if isinstance(line, ast.Assign)]
        return {ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in lines}
    except (ValueError, KeyError, SyntaxError):
        raise InputError(f"{notebook} is not a notebook whose parameters cell holds only plain values.") from None


def check_parameters(given: dict[str, str], notebooks: list[Path], others: list[Path]) -> dict[str, Any]:
    """Read each value as the type of its default. `others` are the notebooks that are not being run."""
    defaults = {name: value for notebook in notebooks for name, value in declared(notebook).items()}
    elsewhere = {name: path.name for path in reversed(others) for name in declared(path)}
    values: dict[str, Any] = {}
    problems = []
    for name, text in given.items():
        if name in defaults:
            kind = type(defaults[name])
            try:
                values[name] = BOOLEANS[text.lower()] if kind is bool else kind(text) if kind in KINDS else text
            except (KeyError, ValueError):
                problems.append(f"The parameter {name} takes {KINDS[kind]}, not {text!r}.")
        elif name in elsewhere:
            problems.append(f"The parameter {name} belongs to {elsewhere[name]}, which --only leaves out.")
        else:
            nearest = get_close_matches(name.lower(), [*defaults, *elsewhere], n=1, cutoff=0)
            problems.append(f"No notebook has a parameter {name}." + "".join(f" Did you mean {n}?" for n in nearest))
    if problems:
        raise InputError(*problems)
    Choices(**{field.name: values[field.name] for field in fields(Choices) if field.name in values})
    return values
