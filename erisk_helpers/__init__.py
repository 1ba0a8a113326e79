"""Helpers for the early risk detection workbook. Modules follow the one way through:

    corpus -> splits -> counts -> features -> scores -> decisions -> measures -> tables and figures

Names load on first use, so that a notebook or command pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "errors": ["InputError"],
    "corpus": ["Corpus", "toy_corpus"],
    "io.loading": ["load_corpus"],
    "representation": ["Representation", "RawText", "SideBySide"],
    "bow": ["BagOfWords"],
    "concepts": ["CSA", "TVT"],
    "graphs": ["GraphFeatures"],
    "embeddings": ["Embeddings"],
    "systems": ["System", "Vote"],
    "baselines": ["LengthOnly"],
    "calibration": ["Calibrated"],
    "detector": ["ChunkRidge"],
    "stopping": ["ExpectedCost"],
    "policies": ["FirstAlert", "AtChunk"],
    "results": ["causes", "headline", "summarise"],
    "uncertainty": ["Bootstrap", "compare"],
    "io.table_formats": ["Table"],
    "exhibits": ["Gallery", "say"],
    "run": ["Run"],
    "leaderboard": ["publish"],
    "official": ["export_decisions", "import_decisions"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
