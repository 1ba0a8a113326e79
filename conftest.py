"""Tests, and the kernels that nbval starts, work in an empty run folder and draw no progress bars."""

import os
import tempfile

import matplotlib
import numpy as np
import pandas as pd
import pytest

import erisk_helpers

WHOLE_RUNS = {"test_workbook", "test_published", "test_study"}


def pytest_configure(config: pytest.Config) -> None:
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ.update(ERISK_RUN_DIR=folder.name, TQDM_DISABLE="1")
    matplotlib.use("agg")  # on a desktop, each figure would get a window


def pytest_collectstart(collector: pytest.Collector) -> None:
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr",)
        collector.sanitize_patterns[r"in the folder .*"] = "in the folder"


def pytest_itemcollected(item: pytest.Item) -> None:
    if item.path.stem in WHOLE_RUNS:  # the first of their tests waits for many notebooks
        item.add_marker(pytest.mark.timeout(1800))


@pytest.fixture(autouse=True)
def names_for_doctests(request: pytest.FixtureRequest, doctest_namespace: dict) -> None:
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update({name: getattr(erisk_helpers, name) for name in erisk_helpers.__all__}, np=np, pd=pd)
