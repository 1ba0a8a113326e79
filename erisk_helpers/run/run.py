"""A run: one corpus, split and seed, and the scores and decisions stored for them."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from ..corpus import Corpus
from ..errors import InputError, known, one_of, whole_number
from ..io import paths
from ..measures import AIMS, headline
from ..policies import decide, identity_of, threshold_of
from ..selection import Search, candidate_policies, choose_policy, choose_system, jump_in
from ..splits import Folds, make_splits, stages
from ..tables import IDENTITY, check_decisions, origin_of
from ..uncertainty import summarise
from . import location, source
from .folder import RunFolder
from .gallery import Gallery
from .staleness import Versions, guard_for_a_run, notebook_list
from .stored import catalogue, check_name_is_free, read_decisions, write_decisions, write_scores

LEADERBOARD_AIMS = ("erde5", "erde50", "f_latency")


class Run(Gallery):
    """A notebook's way into the run folder.

    `score` trains systems, `decide` applies policies that you give, and `choose` picks them on validation. `trial`
    is `score` and then `choose`. All four store what they return, while `evaluate` only looks. `scores`, `decisions`
    and `rivals` read back, and `table`, `exhibit` and `figure` are those of a `Gallery`.

    `subjects` has each one's label, split, group and number of writings, and `splits` their role in each fold.

    Args:
        notebook: Its number, which messages and the report use.
        corpus: By default, that of the current run: the one that was started last.
        run_dir: By default, the folder of that run.
        seed: By default, its seed.
        jobs: How many folds and stages to work on at once. -1 is one for each core.
        scheduler: The address of a Dask scheduler, to work on a cluster.
        needs: The numbers of the notebooks whose results this one uses, which must have run.
        check_corpus: Whether to check that the corpus's files still hold what the run was made from.
    """

    def __init__(
        self,
        notebook: str,
        corpus: str = "",
        run_dir: str = "",
        seed: int | None = None,
        jobs: int = -1,
        scheduler: str = "",
        needs: Iterable[str] = (),
        check_corpus: bool = True,
    ) -> None:
        guard_for_a_run()  # first, so that an error in opening is brought into view
        whole_number("seed", seed or 0)
        folder = RunFolder.existing(location.folder_to_open(corpus, run_dir, seed))
        super().__init__(folder, notebook)
        self.corpus_name = folder.manifest["corpus"]["name"]
        self.seed = folder.manifest["seed"]
        self.subjects = folder.load("subjects").set_index("subject")
        self.splits = folder.load("splits")
        self.folds = Folds(self.subjects, self.splits)
        self.jobs = jobs
        self.scheduler = scheduler
        self._source = corpus
        source.check_holds(folder, seed=seed)
        if check_corpus:
            source.check_unchanged(folder, corpus)
        if not (run_dir or corpus) and seed is None:
            self.guard.followed[location.pointer()] = folder.path
        if absent := needs and set(needs) - folder.notebooks():
            raise InputError(f"Run {notebook_list(absent)} first. This one builds on what is stored there.")

    @classmethod
    def start(cls, corpus: str = "", run_dir: str = "", seed: int = 0, *, notebook: str = "", **reading: str) -> "Run":
        """Load and split a `corpus`, and return its run, which becomes the current one.

        With no `run_dir`, another corpus or `seed` gets a folder of its own. `reading` goes to `load_corpus`.
        """
        from ..papers import Choices

        guard_for_a_run()  # so that an error in reading is brought into view
        loaded, entry = source.load(corpus, reading)
        folds = Folds.of(loaded, seed)
        if run_dir:
            path = location.named_folder(run_dir)
        else:
            path = location.folder_to_start(corpus, seed, source.stamp_of(entry, seed, folds), entry["dates"])
        source.start(RunFolder(path), folds, seed, entry, asdict(Choices()))
        if not run_dir or location.pointer().exists():
            location.make_current(path)
        return cls(notebook, run_dir=str(path))

    @classmethod
    def stored(cls, folder: Path | str) -> "Run":
        """Return the run in a `folder`, for its stored results alone. Its corpus is not looked at."""
        return cls("", run_dir=str(Path(folder).expanduser().absolute()), check_corpus=False)

    def __repr__(self) -> str:
        path = self.folder.path
        home = paths.workspace()
        shown = path.relative_to(home).as_posix() if path.is_relative_to(home) else path
        return f"Corpus {self.corpus_name}, seed {self.seed}, in the folder {shown}"

    @cached_property
    def corpus(self) -> Corpus:
        """The text, which is loaded only if something asks for it."""
        from ..counts.blocks import limit_threads

        limit_threads(self.jobs)
        return source.corpus_of(self.folder, self._source)

    @property
    def choices(self) -> Any:
        """The `papers.Choices` made where the papers are silent. What is shown from here on depends on all of them."""
        from ..papers import Choices

        choices = self.folder.manifest["choices"]
        self._read_choices(choices)
        return Choices(**choices)

    def set_choices(self, **choices: Any) -> Any:
        """Record some `choices` for later notebooks to follow, and return them all. Nothing is deleted."""
        from ..papers import Choices

        with self.storing() as folder, folder.editing() as manifest:
            manifest["choices"] |= choices
            checked = Choices(**manifest["choices"])
        self._read_choices(choices)
        return checked

    def first_fold(self) -> tuple[Corpus, Corpus]:
        """Return the training and the validation subjects of fold 1, for a closer look at one fitted model."""
        _, _, train, validation = next(stages(self.splits))
        return self.corpus.select(train), self.corpus.select(validation)

    def sweep(self, name: str, seed: int | None = None) -> "Run":
        """Return a run in the subfolder `sweeps/<name>`, whose systems stay off our leaderboard.

        It has our choices, and our split unless you give another `seed`.
        """
        sweep = copy(self)
        choices = asdict(self.choices)
        sweep.folder = RunFolder(self.folder.path / self.folder.place("sweeps", name))
        if seed is not None:
            sweep.seed = seed
            sweep.splits = make_splits(self.subjects, seed)
            sweep.folds = Folds(self.subjects, sweep.splits)
        source.start(sweep.folder, sweep.folds, sweep.seed, self.folder.manifest["corpus"], choices)
        sweep.set_choices(**choices)
        return sweep

    def score(self, *systems: Any, by: str = "chunk") -> pd.DataFrame:
        """Fit the `systems` in every fold and stage, and store and return their scores `by` "chunk" or "writing"."""
        return self.scores(*self._score(systems, by), by=by)

    def decide(
        self,
        batch: str,
        plan: Mapping[str, Iterable[Any]],
        stage: str = "test",
        by: str = "chunk",
        selected_on: str = "fixed",
    ) -> pd.DataFrame:
        """Apply policies to stored scores, and store and return the decisions.

        Args:
            batch: A name to read them back by. Other systems' rows in it stay.
            plan: For each system's name, a list of policies.
            stage: "validation" or "test".
            by: "chunk" or "writing".
            selected_on: "fixed" if the policies were settled in advance, or "test" for a grid shown on the test set.
        """
        one_of("selected_on", selected_on, "fixed", "test")
        made = []
        sources = {}
        certain = self.folder.manifest["choices"]["certain"]
        for name, given in plan.items():
            scores = self.scores(name, by=by)
            policies = as_list(given)
            sources[name] = self._sources(name, by, policies)
            for policy in policies:
                made.append(decide(scores, policy, stage).assign(**identity_of(policy, certain)))
        decisions = pd.concat(made, ignore_index=True).assign(selected_on=selected_on)
        check_decisions(decisions, IDENTITY)
        write_decisions(self, batch, decisions, sources)
        return decisions

    def choose(
        self,
        batch: str,
        names: Iterable[str],
        policies: Search = (),
        by: str = "chunk",
        aim: str = "erde50",
        best: str = "",
    ) -> pd.DataFrame:
        """Give each system the policy that is best on validation in each fold, and store and return the decisions.

        Args:
            batch: A name to read them back by. Other systems' rows in it stay.
            names: Of systems that have been scored.
            policies: By default `candidate_policies`, the one search that every row of a leaderboard gets.
            by: "chunk" or "writing". By writing, a choice is also stored for each aim of that leaderboard.
            aim: The measure to choose by: "erde5", "erde50", "f1" or "f_latency".
            best: A name for one more row, for which each fold picks the system too.
        """
        search = policies if callable(policies) else as_list(policies) or candidate_policies
        aims = list(dict.fromkeys([aim, *LEADERBOARD_AIMS])) if by == "writing" else [aim]
        names = as_list(names)
        made = pd.concat(choose_policy(self.scores(name, by=by), search, aims) for name in names)
        sources = {name: self._sources(name, by, as_list(search)) for name in names}
        write_decisions(self, batch, made, sources)
        if best:
            winners = pd.concat(choose_system(own, best, name) for name, own in made.groupby("aim", sort=False))
            if best in self.folder.names("scores"):
                raise InputError(f"{best} is the name of a system. Use another.")
            check_name_is_free(self.folder, best, winners["origin"].iloc[0])
            write_decisions(self, best.lower(), winners, {best: dict(ChainMap(*sources.values()))})
            made = pd.concat([made, winners])
        return made[made["aim"] == aim].reset_index(drop=True)

    def trial(
        self,
        batch: str,
        systems: Iterable[Any],
        policies: Search = (),
        by: str = "chunk",
        aim: str = "erde50",
        best: str = "",
    ) -> pd.DataFrame:
        """`score` some `systems`, and then `choose` their policies, whose arguments and result it shares."""
        one_of("aim", aim, *AIMS)  # before the slow part
        self.folder.place("decisions", batch)
        names = self._score(as_list(systems), by)
        for name in self.systems("user"):
            if name in names and (warning := jump_in(self.scores(name, by=by))):
                print(warning)
        return self.choose(batch, names, policies, by, aim, best)

    def evaluate(self, scores: pd.DataFrame, *policies: Any, stage: str = "validation") -> pd.DataFrame:
        """Return what some `policies` would make of `scores` in one `stage`, as `summarise` does. Nothing is stored."""
        self.folds.check_complete(scores)
        systems = self._labelled(scores).groupby(["system", "by"], sort=False)
        return summarise(pd.concat(decide(own, policy, stage) for _, own in systems for policy in policies), stage)

    def systems(self, origin: str) -> list[str]:
        """Return the names of the scored systems of one `origin`: "paper", "baseline", "workbook" or "user"."""
        names = self.folder.names("scores")
        return [name for name in names if self.folder.note(f"scores/{name}")["origin"] == origin]

    def scores(self, *names: str, by: str = "chunk") -> pd.DataFrame:
        """Return the stored scores of the systems with these `names`, `by` "chunk" or "writing"."""
        if not names:
            raise InputError('Name one or more systems, as in run.scores("TVT-NB").')
        tables = []
        for name in names:
            file = f"scores/{name}"
            if f"{file}|{by}" not in self.folder.parts(file):
                raise InputError(f"This run has no scores of {name} by {by}. Run the notebook that makes them first.")
            self.read(f"{file}|{by}")
            rows = self.folder.load(file)
            tables.append(rows[rows["by"] == by].assign(system=name, origin=self.folder.note(file)["origin"]))
        return self._labelled(pd.concat(tables, ignore_index=True))

    def decisions(self, *batches: str, by: str = "chunk") -> pd.DataFrame:
        """Return the stored decisions of some `batches`, or else of all that still stand, `by` one protocol."""
        parts = catalogue(self.folder, by, by_batch=bool(batches))
        for batch in batches:
            known(f"batch of decisions by {by} called", batch, parts["batch"])
        wanted = [parts[parts["batch"] == batch] for batch in batches] or [parts.query("yardstick or not outdated")]
        return self.decisions_in(pd.concat(wanted))

    def rivals(self, *names: str, by: str = "chunk", aim: str = "erde50") -> pd.DataFrame:
        """Return the leaderboard's decisions of the papers' systems, the baselines and others with these `names`.

        A system with no policy for the `aim` keeps the one that it has, as the column `aim` says, and `compare` does
        not test it.
        """
        one_of("aim", aim, *AIMS)
        parts = catalogue(self.folder, by).query("selected_on != 'test'")
        for name in names:
            known(f"system with decisions by {by} (but for those picked on the test set) called", name, parts["system"])
        others = set(names).difference(parts["system"][parts["yardstick"]])
        return headline(self.decisions_in(parts[parts["yardstick"] | parts["system"].isin(others)]), aim)

    def decisions_in(self, parts: pd.DataFrame) -> pd.DataFrame:
        """Return the decisions in some `parts`, which are rows of the folder's `catalogue`."""
        self.read(*parts["part"])
        return self._labelled(read_decisions(self.folder, parts))

    def _score(self, systems: Any, by: str) -> list[str]:
        """Score and store the `systems`, and return their names."""
        from ..cross_validation import score_stages
        from ..systems import check_are_systems

        check_are_systems(systems)
        sources = {system.name: self._check_system(system) for system in systems}
        # Scores by chunk are quick, and show whether a model is the one that is stored under its name.
        only_by_writing = (list(self.folder.parts(f"scores/{name}")) == [f"scores/{name}|writing"] for name in sources)
        both = by == "writing" or any(only_by_writing)
        scored = score_stages(self.corpus, self.folds, systems, by, both, self.jobs, self.scheduler)
        with self.storing():
            for system, scores in zip(systems, scored, strict=True):
                write_scores(self, system.name, origin_of(system), scores, sources[system.name])
        return list(sources)

    def _check_system(self, system: Any) -> Versions:
        """Return the choices with which a `system` goes out of date. One of the papers' must be built with ours."""
        from ..papers import Choices, choices_behind, is_as_published

        check_name_is_free(self.folder, system.name, origin_of(system))
        if origin_of(system) != "paper":
            return {}
        if not is_as_published(system, Choices(**self.folder.manifest["choices"]), self.seed):
            raise InputError(
                f"This {system.name} was not built with the run's choices. Run the notebook from the top. "
                'For a variant of your own, set its name, and origin="user".'
            )
        return self._read_choices(choices_behind(system.name))

    def _sources(self, name: str, by: str, policies: list) -> Versions:
        """Return what a system's decisions under some `policies` depend on, and so go out of date with."""
        delay = ["choices|delay"] if by == "chunk" else []
        certain = ["choices|certain"] if 1 in map(threshold_of, policies) else []
        return self.read(f"scores/{name}|{by}", *delay, *certain)

    def _read_choices(self, names: Iterable[str]) -> Versions:
        return self.read(*(f"choices|{name}" for name in names))

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a `table` with its labels and delays. This also notices if it was replaced while it was loaded."""
        self.read("choices|delay")
        return self.folds.labelled(table, self.folder.manifest["choices"]["delay"])


def as_list(given: Any) -> list:
    """Return several things that are `given`, or just one, as a list."""
    return list(given) if is_list_like(given) else [given]
