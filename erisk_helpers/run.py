"""A run: one corpus, split and seed, and the scores and decisions stored for them."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .binding import READ, bind, load, refuse_other, reload
from .choices import SCORES_TOUCHED, Choices
from .corpus import CHUNKS, Corpus
from .errors import InputError, known, one_of
from .exhibits import Gallery
from .io import cache, paths
from .io.run_folder import RunFolder, check_name
from .measures import official_delay
from .parallel import fan_out, progress
from .policies import decide, paper_policies
from .results import SETTING, auc, headline, summarise
from .scoring import check_systems, score_stage
from .selection import choose_policy
from .splits import make_splits, stages

MADE_BY = {"static": "notebooks 02 and 04", "graph figure": "notebooks 03 and 04"}
READINGS = ["chunk", "writing"]


class Run(Gallery):
    """Opens the run folder that notebook 01 started. The text is loaded only if something asks for it."""

    def __init__(
        self, notebook: str, corpus: str = "", run_dir: str = "", seed: int = 0, jobs: int = -1, scheduler: str = ""
    ) -> None:
        super().__init__(notebook, corpus, run_dir)
        self.folder = RunFolder.existing(self.folder.path)
        self.seed, self.jobs, self.scheduler, self._path = seed, jobs, scheduler, corpus
        if notebook >= "04":  # these follow the choices of the notebooks before them
            self.sources.add("choices")
        bound = self.folder.manifest
        self.corpus_name = bound["corpus"]["name"]
        refuse_other(self.folder, "seed", bound["seed"], seed)
        if corpus and paths.corpus_name(corpus) != bound["corpus"]["source"]:
            _ = self.corpus  # a renamed copy is welcome, and another corpus is not

    @classmethod
    def start(cls, corpus: str = "", run_dir: str = "", seed: int = 0, **reading: str) -> "Run":
        """Load and split a corpus, and bind the run folder to them. `reading` goes to `load_corpus`."""
        loaded = load(corpus, reading)
        about = {"source": paths.corpus_name(corpus), "reading": reading}
        if reading.get("test"):  # later notebooks may run from another folder
            reading["test"] = str(paths.find(reading["test"]))
        bind(RunFolder(paths.run_folder(corpus, run_dir)), loaded, make_splits(loaded.subjects, seed), seed, about)
        run = cls("01", corpus, run_dir, seed)
        run.corpus = loaded
        cache.write_corpus(cache.corpus_file(corpus, reading), loaded, run.folder.path)
        return run

    @cached_property
    def corpus(self) -> Corpus:
        return reload(self.folder, self._path, self.subjects)

    @cached_property
    def subjects(self) -> pd.DataFrame:
        return self.folder.load("subjects").set_index("subject")

    @cached_property
    def splits(self) -> pd.DataFrame:
        return self.folder.load("splits")

    @property
    def choices(self) -> Choices:
        return Choices(**self.folder.manifest["choices"])

    def set_choices(self, **choices: Any) -> Choices:
        """Record a notebook's choices for later ones to follow, and remove what was made under others."""
        new = asdict(replace(self.choices, **choices))
        changed = [name for name, value in asdict(self.choices).items() if new[name] != value]
        touched = tuple(family for name in changed for family in SCORES_TOUCHED.get(name, ()))
        stale = [name for name in self.systems("paper") if name.startswith(touched)]
        if stale:
            _ = self.corpus  # lose nothing if it turns out that they cannot be scored again
        if changed:
            self.folder.drop_derived(["choices", *(f"scores/{name} by {by}" for name in stale for by in READINGS)])
        for name in stale:
            self.folder.file(f"scores/{name}").unlink()
        with self.folder.editing() as manifest:
            manifest["choices"] = new
        return self.choices

    def first_fold(self) -> tuple[Corpus, Corpus]:
        """The training and validation subjects of fold 1, for a closer look at one fitted model."""
        _, _, train, validation = next(stages(self.splits))
        return self.corpus.select(train), self.corpus.select(validation)

    def sweep(self, name: str, seed: int | None = None) -> "Run":
        """A run of its own in a subfolder, on our split or on another seed's, whose rows stay out of ours."""
        variant = copy(self)
        variant.corpus, variant.sources = self.corpus, set()
        variant.seed = self.seed if seed is None else seed
        variant.splits = self.splits if seed is None else make_splits(self.subjects, seed)
        variant.folder = RunFolder(self.folder.path / "sweeps" / check_name(name))
        bind(variant.folder, self.corpus, variant.splits, variant.seed, self.folder.manifest["corpus"])
        variant.set_choices(**asdict(self.choices))
        return variant

    def score(self, *systems: Any, by: str = "chunk") -> pd.DataFrame:
        """Fit and score in every fold and stage, replacing these systems' scores and all made from them."""
        score_together([(self, systems)], by)
        return self.scores(*(system.name for system in systems), by=by)

    def store_scores(self, system: Any, table: pd.DataFrame, by: str) -> None:
        name, origin = f"scores/{system.name}", getattr(system, "origin", "user")
        held_out, table = table[table["held_out"]], table[~table["held_out"]].drop(columns="held_out")
        if by == "writing" and self.folder.file(name).exists():
            table = pd.concat([self.folder.load(name).query("by == 'chunk'"), table])
        if by == "chunk":
            self.folder.file(f"held_out/{system.name}").unlink(missing_ok=True)
        if len(held_out):
            self.folder.save(f"held_out/{system.name}", held_out.drop(columns="held_out"))
        self.folder.save(name, table, origin=origin)

    def systems(self, origin: str) -> list[str]:
        """The names of the scored systems of one origin."""
        return [n for n in self.folder.names("scores") if self.folder.note(f"scores/{n}").get("origin") == origin]

    def scores(self, *names: str, by: str = "chunk") -> pd.DataFrame:
        tables = []
        for name in names:
            stored = f"scores/{check_name(name)}"
            table = self.folder.load(stored) if self.folder.file(stored).exists() else None
            if table is None or not (table["by"] == by).any():
                maker = "notebook 03" if name.startswith("LyR") else "notebook 02, or the notebook that defines it,"
                raise InputError(f"{name} has no scores by {by} in this run. Run {maker} first.")
            tables.append(table[table["by"] == by].assign(system=name, origin=self.folder.note(stored)["origin"]))
            self.sources.add(f"{stored} by {by}")
        return pd.concat(tables, ignore_index=True)

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Scores or decisions, with each subject's label and group and the delay that ERDE charges."""
        about = self.subjects[["label", "group", "writings"]].iloc[self.subjects.index.get_indexer(table["subject"])]
        official = (table["by"] == "chunk") & (self.choices.delay == "official")
        charged = np.where(
            official, official_delay(about["writings"].to_numpy(), table["step"].to_numpy()), table["read"]
        )
        return table.assign(label=about["label"].to_numpy(), group=about["group"].array, delay=charged)

    def evaluate(self, scores: pd.DataFrame, *policies: Any, stage: str = "validation") -> pd.DataFrame:
        """A quick look at what policies would do with some scores. Nothing is stored."""
        return summarise(self.labelled(pd.concat(decide(scores, policy) for policy in policies)), stage)

    def auc(self, scores: pd.DataFrame, stage: str = "validation") -> pd.DataFrame:
        return auc(self.labelled(scores), stage)

    def decide(
        self, batch: str, plan: Mapping[str, Iterable[Any]], stage: str = "test", selected_on: str = "fixed"
    ) -> pd.DataFrame:
        """Apply policies to the named systems' scores, and store the decisions."""
        one_of("selected_on", selected_on, "fixed", "test")
        made = (self.apply(name, policy, stage, selected_on) for name in plan for policy in plan[name])
        return self.store(batch, pd.concat(made))

    def apply(self, name: str, policy: Any, stage: str = "test", selected_on: str = "fixed") -> pd.DataFrame:
        """One system's decisions. A policy that learns does so in each fold, from that fold's training subjects."""
        scores = self.scores(name)
        scores = scores[scores["stage"] == stage]
        if not hasattr(policy, "fit"):
            return decide(scores, policy, selected_on)
        if not self.folder.file(f"held_out/{name}").exists():
            raise InputError(f"The {policy.name} policy needs held-out scores. Wrap {name} in Calibrated.")
        held_out = self.labelled(self.folder.load(f"held_out/{name}"))
        folds = zip(scores.groupby("fold"), held_out[held_out["stage"] == stage].groupby("fold"), strict=True)
        return pd.concat(decide(own, copy(policy).fit(known), selected_on) for (_, own), (_, known) in folds)

    def choose(self, batch: str, names: Iterable[str], policies: Sequence[Any] = (), by: str = "chunk") -> pd.DataFrame:
        """Give each system the policy that is best on validation in each fold: one of the papers', by default."""
        policies = policies or paper_policies(self.choices.certain, by)
        labelled = (self.labelled(self.scores(name, by=by)) for name in progress(list(names), "Choosing"))
        return self.store(batch, pd.concat(choose_policy(scores, policies) for scores in labelled))

    def trial(
        self, batch: str, systems: Sequence[Any], policies: Sequence[Any] = (), by: str = "chunk"
    ) -> pd.DataFrame:
        """Score some systems, and choose their policies."""
        score_together([(self, systems)], by)
        return self.choose(batch, [system.name for system in systems], policies, by)

    def store(self, batch: str, decisions: pd.DataFrame, made_from: Iterable[str] | None = None) -> pd.DataFrame:
        """Replace a batch of decisions. They go when their systems' scores do, or whatever `made_from` names."""
        name = f"decisions/{check_name(batch)}"
        if made_from is None:
            pairs = decisions[["system", "by"]].drop_duplicates().to_numpy()
            made_from = [f"scores/{system} by {by}" for system, by in pairs]
            made_from += ["choices"] * (decisions["selected_on"] == "validation").any().item()
        self.folder.drop_derived([name])
        self.folder.save(name, decisions.drop(columns=["label", "group", "delay"], errors="ignore"), made_from)
        return self.decisions(batch)

    def decisions(self, *batches: str) -> pd.DataFrame:
        """Stored batches, labelled. With none named, all the test decisions made chunk by chunk."""
        for batch in batches or ["chosen"]:
            if not self.folder.file(f"decisions/{batch}").exists():
                raise InputError(
                    f"This run has no '{batch}' decisions: they were not made yet, or their systems were scored again. "
                    f"Run {MADE_BY.get(batch, 'notebook 04')} from top to bottom, then this one."
                )
        tables = {name: self.folder.load(f"decisions/{name}") for name in batches or self.folder.names("decisions")}
        if not batches:
            tables = {name: t.query("stage == 'test' and by == 'chunk'") for name, t in tables.items()}
        self.sources.update(f"decisions/{name}" for name, table in tables.items() if len(table))
        table = pd.concat(tables.values(), ignore_index=True)
        if not batches:  # a setting that was fixed in advance may be part of a grid too
            table = table.sort_values("selected_on", kind="stable").drop_duplicates([*SETTING[:4], "subject"])
        return self.labelled(table)

    def rivals(self, name: str) -> pd.DataFrame:
        """The leaderboard's decisions of notebook 04's systems, and of the one named, whoever added it."""
        rivals = headline(self.decisions("baselines", "chosen", "best of papers"))
        if name in set(rivals["system"]):
            return rivals
        everyone = headline(self.decisions())
        known("system", name, everyone["system"])
        return pd.concat([rivals, everyone[everyone["system"] == name]])

    def cases(self, system: str, origin: str) -> pd.DataFrame:
        """Every fold, stage, subject and chunk, for decisions that come with no scores."""
        read = self.subjects[READ].set_axis(pd.RangeIndex(1, CHUNKS + 1, name="step"), axis="columns")
        parts = (
            read.loc[ids].stack().reset_index(name="read").assign(fold=fold, stage=stage)
            for fold, stage, _, ids in stages(self.splits)
        )
        return pd.concat(parts, ignore_index=True).assign(system=system, origin=origin, by="chunk")


def score_together(plans: Sequence[tuple[Run, Sequence[Any]]], by: str = "chunk") -> None:
    """Score several runs' systems as one pool of tasks, a fold and stage each."""
    one_of("by", by, *READINGS)
    for run, systems in plans:
        check_systems(systems, run.folder)
    if not plans:
        return
    first = plans[0][0]
    tasks = [[(systems, by, *stage) for stage in stages(run.splits)] for run, systems in plans]
    done = iter(fan_out(score_stage, first.corpus, sum(tasks, []), "Scoring", first.jobs, first.scheduler))
    for (run, systems), own in zip(plans, tasks, strict=True):
        outdated = READINGS if by == "chunk" else [by]
        run.folder.drop_derived(f"scores/{system.name} by {kind}" for system in systems for kind in outdated)
        for system, *tables in zip(systems, *(next(done) for _ in own), strict=True):
            run.store_scores(system, pd.concat(tables, ignore_index=True), by)
