"""Which notebooks to run, and with what. All is checked before a kernel starts, since papermill only warns."""

import ast
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

import nbformat

from ..errors import InputError, known
from ..io import paths
from ..io.problems import quoted
from ..io.writing import write_atomically
from ..run.folder import RunFolder

BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
FACTS = {"needs", "sets"}  # what a parameters cell says of its notebook, which no one may set
KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def find_notebooks(folder: Path, only: str = "") -> list[Path]:
    """Return the numbered notebooks of a `folder` in order, or `only` those that a text such as "01-05,09" picks."""
    notebooks = sorted(folder.glob("[0-9][0-9]_*.ipynb"))
    numbers = {int(path.name[:2]) for path in notebooks}
    if not notebooks:
        raise InputError(f"{folder} holds no notebooks named like 01_data_split.ipynb.")
    wanted: set[int] = set()
    for part in only.split(",") if only else []:
        ends = list(map(int, part.split("-"))) if re.fullmatch(r" *\d+(-\d+)? *", part) else [-1]
        if ends != sorted(ends) or not numbers.issuperset(ends):
            numbered = f"{min(numbers):02} to {max(numbers):02}"
            raise InputError(f"--only takes notebook numbers from {numbered}, as in 01-05,09, and not {part!r}.")
        wanted.update(range(ends[0], ends[-1] + 1))
    return [path for path in notebooks if not only or int(path.name[:2]) in wanted]


def code_cells(notebook: Path, tags: set[str]) -> list[str]:
    """Return the source of each of a `notebook`'s code cells that has one of some `tags`."""
    try:
        cells = [cell for cell in json.loads(notebook.read_bytes())["cells"] if cell["cell_type"] == "code"]
        return ["".join(cell["source"]) for cell in cells if tags.intersection(cell["metadata"].get("tags", []))]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{notebook} is not a notebook.") from None


def declared(notebook: Path) -> dict:
    """Return the names and defaults in a `notebook`'s parameters cell."""
    source = "\n".join(code_cells(notebook, {"parameters"}))
    try:
        lines = [line for line in ast.parse(source).body if isinstance(line, ast.Assign)]
        return {ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in lines}
    except (ValueError, SyntaxError):
        raise InputError(f"The parameters cell of {notebook} must hold only plain values.") from None


def starts_run(notebook: Path) -> bool:
    """Return whether a `notebook` says what the run is. It then has a `seed` of its own, where others have None."""
    return declared(notebook).get("seed") is not None


def needs(notebooks: list[Path]) -> dict[Path, set[Path]]:
    """Return all that must run before each of the `notebooks`, from the `needs` in its parameters cell.

    One that does not say is taken to need all those before it.
    """
    found: dict[Path, set[Path]] = {}
    for path in notebooks:
        numbers = declared(path).get("needs")
        direct = {earlier for earlier in found if numbers is None or earlier.name[:2] in numbers}
        found[path] = direct.union(*(found[earlier] for earlier in direct))
    return found


def choices_of(notebooks: Iterable[Path], parameters: dict) -> dict:
    """Return the choices that some `notebooks` are going to set, given these `parameters`. `sets` names them."""
    values: dict = {}
    for own in map(declared, notebooks):
        values |= {name: parameters.get(name, own[name]) for name in own.get("sets", [])}
    return values


def check_parameters(given: dict[str, str], folder: Path, only: str) -> dict:
    """Return each `given` value as the type of its default, in the notebooks of a `folder` or `only` in some."""
    notebooks = find_notebooks(folder, only)
    defaults = {name: value for path in notebooks for name, value in declared(path).items()}
    owners = {name: path.name for path in find_notebooks(folder) for name in declared(path).keys() - FACTS}
    values = {}
    for name, text in given.items():
        known("notebook parameter", name, owners)
        if name not in defaults:
            raise InputError(f"The parameter {name} belongs to {owners[name]}, which --only leaves out.")
        kind = int if defaults[name] is None else type(defaults[name])  # a seed of None follows the run's
        try:
            values[name] = BOOLEANS[text.lower()] if kind is bool else kind(text) if kind in KINDS else text
        except (KeyError, ValueError):
            raise InputError(f"The parameter {name} takes {KINDS[kind]}, not {text!r}.") from None
    if values.keys() & (choices := choices_of(notebooks, values)):
        from ..papers import Choices

        Choices(**choices)
    return values


def without_ids(parameters: dict) -> dict:
    """Return some `parameters` as a page may show them, with no subject's id."""
    return parameters | {"exclude": "ID,ID"} if parameters.get("exclude") else parameters


def recipe(folder: RunFolder) -> list[str]:
    """Return commands that repeat the run in a `folder` as it is now: one for each folder of notebooks that it used."""
    manifest = folder.manifest
    if not (corpus := manifest.get("corpus")):
        return []
    state = manifest["choices"] | without_ids(corpus["reading"]) | {"test_corpus": corpus["reading"].get("test", "")}
    shipped = {path.name[:2]: declared(path) for path in find_notebooks(paths.shipped("notebooks"))}
    recorded = {stem[:2]: values for stem, values in manifest.get("parameters", {}).items()}
    options: dict = defaultdict(lambda: {"--corpus": corpus["path"] or corpus["source"], "-p seed": manifest["seed"]})
    for number in sorted(recorded.keys() | folder.notebooks() & shipped.keys()):
        values = (shipped | recorded)[number]
        own = options[home := values.get("notebooks")]
        own["--only"] = f"{own['--only']},{number}" if "--only" in own else number
        for name in sorted(values.keys() - {"jobs", "scheduler"}):
            value = state.get(name, values[name])
            if value != ("" if home else shipped[number].get(name, value)):
                own["--notebooks" if name == "notebooks" else f"-p {name}"] = value
    return [" ".join(["erisk run", *map(as_option, own, own.values())]) for own in options.values()]


def as_option(flag: str, value: object) -> str:
    """Return a `flag` with its `value`. A file goes by its name alone, since the report shows no path."""
    path = PureWindowsPath(str(value))  # which reads the paths of any system
    return f"{flag} {quoted(path.name if path.root else str(value))}"


def copy_notebooks(folder: str, *, no_solutions: bool = False) -> None:
    """Copy the notebooks. No file is overwritten.

    Args:
        folder: Where to put them.
        no_solutions: Make a class's copy, without solutions or outputs.
    """
    for source in sorted(paths.shipped("notebooks").glob("*.ipynb")):
        target, content = Path(folder).expanduser() / source.name, source.read_bytes()
        if no_solutions:
            notebook = nbformat.reads(content.decode(), as_version=4)
            notebook.cells = [cell for cell in notebook.cells if "solution" not in cell.metadata.get("tags", [])]
            for cell in notebook.cells:
                if cell.cell_type == "code":
                    cell.update(outputs=[], execution_count=None)
            content = nbformat.writes(notebook).encode()
        if not target.exists():
            write_atomically(target, content)
        elif target.read_bytes() != content:
            print(f"Kept your own {target}", file=sys.stderr)
    print(f"The notebooks are in {folder}. Open them with: jupyter lab {folder}")
