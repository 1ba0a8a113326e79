"""Small systems, and runs built from them without a notebook."""

from pathlib import Path

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell, new_notebook
from sklearn.naive_bayes import GaussianNB

from erisk_helpers import TVT, Run, System, add_baselines
from erisk_helpers.cli.main import main
from erisk_helpers.papers import paper_systems


def erisk(*arguments):
    return main([str(argument) for argument in arguments])


def tvt(name="Mine", f=4):
    return System(name, TVT(f), GaussianNB())


class Plain:
    """A system that inherits from nothing and returns an array."""

    name = "Plain"

    def fit(self, train):
        self.usual = np.median(self.rate(train, "chunk"))
        return self

    def score(self, corpus, by):
        rate = self.rate(corpus, by)
        return rate / (rate + self.usual)

    def rate(self, corpus, by):
        mentions = corpus.running_sum(corpus.writings["text"].str.count(r"\bb[aeiou][a-z]{2}\b"), by)
        return ((mentions + 1) / (corpus.steps(by) + 1)).to_numpy()


def reopen(run, notebook="10", **options):
    return Run(notebook, run_dir=str(run.folder.path), jobs=1, **options)


def score_papers(run, **choices):
    scoring = reopen(run, "02")
    systems = paper_systems(scoring.set_choices(**{"f": 4} | choices), 0)
    scoring.score(systems["TVT-NB"], systems["CSA-NB"])


def decide_papers(run, certain=0.9995):
    deciding = reopen(run, "04")
    deciding.set_choices(certain=certain)
    add_baselines(deciding)
    deciding.choose("chosen", ["TVT-NB", "CSA-NB"], best="Best of papers")


def files(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def tagged(tag, source):
    return new_code_cell(source, metadata={"tags": [tag]})


def write_notebook(path, *cells, parameters='corpus = ""\nrun_dir = ""\nseed = None'):
    """Each of the `cells` is a cell, or the source of one."""
    cells = [tagged("parameters", parameters), *(new_code_cell(c) if isinstance(c, str) else c for c in cells)]
    kernel = {"kernelspec": {"name": "long-gone", "display_name": "Gone", "language": "python"}}
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata=kernel), path)
