"""Helpers for the early risk detection workbook. Data goes one way through them:

    corpus -> splits -> counts -> features -> scores -> decisions -> measures -> tables and figures

`__init__.pyi` lists the names. Each loads on first use, so a notebook pays only for the libraries that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
