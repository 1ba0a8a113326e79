"""A run: one corpus, split and seed, and the scores and decisions stored for them."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..checks import IDENTITY, InputError, check_decisions, known, one_of, whole_number
from ..corpus import PROTOCOLS, Corpus
from ..measures import AIMS, headline
from ..policies import check_policy, decide, policy_name, threshold_of
from ..selection import Search, candidate_policies, choose_policy, choose_system
from ..splits import Folds, make_splits, stages
from ..uncertainty import summarise
from . import location, source
from .folder import RunFolder, check_name
from .gallery import Gallery
from .guard import guard_for_a_run
from .ledger import Ledger, notebook_list
from .stored_decisions import catalogue, read_decisions, write_decisions
from .stored_scores import check_names_are_free, protocols_of, read_scores, write_scores

LEADERBOARD_AIMS = ("erde5", "erde50", "f_latency")


class Run(Gallery):
    """A notebook's way into the run folder.

    `score` trains systems, `decide` applies policies that you give, and `choose` picks them on validation. `trial`
    is `score` and then `choose`. All four store what they return, while `evaluate` only looks. `scores`, `decisions`
    and `rivals` read back, and `table`, `exhibit` and `figure` are those of a `Gallery`.

    Args:
        notebook: Its number, which messages and the report use.
        corpus: By default, that of the current run: the one that was started last.
        run_dir: By default, the folder of that run.
        seed: By default, its seed.
        jobs: How many folds and stages to work on at once. -1 is one for each core.
        scheduler: The address of a Dask scheduler, to work on a cluster.
        needs: The numbers of the notebooks whose results this one uses. `erisk run` reads them too.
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
    ) -> None:
        guard = guard_for_a_run()
        whole_number("seed", seed or 0)
        folder = RunFolder.existing(location.folder_to_open(corpus, run_dir, seed))
        if seed not in (None, folder.manifest["seed"]):
            raise source.another_run(folder, "seed", folder.manifest["seed"], seed)
        source.check_unchanged(folder, corpus)
        guard.open(folder, notebook, following=not (run_dir or corpus) and seed is None)
        super().__init__(folder, notebook, guard, folder.manifest["corpus"]["name"])
        self.seed: int = folder.manifest["seed"]
        self.jobs, self.scheduler, self._source = jobs, scheduler, corpus

        have_run = {record["notebook"] for record in Ledger(folder).all_parts("exhibits").values()} if needs else ()
        if absent := set(needs).difference(have_run):
            raise InputError(f"Run {notebook_list(absent)} first. This one builds on what is stored there.")

    @classmethod
    def start(cls, corpus: str = "", run_dir: str = "", seed: int = 0, *, notebook: str = "", **reading: str) -> "Run":
        """Load and split a `corpus`, and return its run, which becomes the current one.

        With no `run_dir`, another corpus or `seed` gets a folder of its own. `reading` goes to `load_corpus`.
        """
        from ..papers import Choices

        guard_for_a_run()
        whole_number("seed", seed)
        loaded, entry = source.load(corpus, reading)
        folds = Folds.of(loaded, seed)
        stamp = source.stamp_of(loaded.fingerprint, seed, folds)
        path = (
            location.named_folder(run_dir) if run_dir else location.folder_to_start(corpus, seed, stamp, entry["dates"])
        )
        source.start(RunFolder(path), folds, seed, entry, asdict(Choices()))
        if not run_dir or location.pointer().exists():
            location.make_current(path)
        source.remember(loaded, entry)
        return cls(notebook, run_dir=str(path))

    @classmethod
    def stored(cls, folder: Path | str) -> "Run":
        """Return the run in a `folder`, for its stored results alone. Its corpus is not looked at."""
        run, found = object.__new__(cls), RunFolder.existing(Path(folder).expanduser().absolute())
        Gallery.__init__(run, found, "", guard_for_a_run(), found.manifest["corpus"]["name"])
        run.seed, run.jobs, run.scheduler, run._source = found.manifest["seed"], -1, "", ""
        run.guard.open(found, "")
        return run

    def __repr__(self) -> str:
        return f"Corpus {self.corpus_name}, seed {self.seed}, in the folder {location.as_shown(self.folder.path)}"

    @cached_property
    def corpus(self) -> Corpus:
        """The text, which is loaded only if something asks for it."""
        from ..counts.blocks import limit_threads

        limit_threads(self.jobs)
        return source.corpus_of(self.folder, self._source)

    @cached_property
    def folds(self) -> Folds:
        """Who is scored in which fold and stage."""
        return Folds(self.folder.load("subjects").set_index("subject"), self.folder.load("splits"))

    @property
    def subjects(self) -> pd.DataFrame:
        """Each subject's label, split, group and number of writings."""
        return self.folds.subjects

    @property
    def splits(self) -> pd.DataFrame:
        """Each subject's role in each fold."""
        return self.folds.splits

    @property
    def choices(self) -> Any:
        """The `papers.Choices` made where the papers are silent. What is shown from here on depends on all of them."""
        from ..papers import Choices

        choices = self.folder.manifest["choices"]
        self._depend_on(*(f"choices|{name}" for name in choices))
        return Choices(**choices)

    def set_choices(self, **choices: Any) -> Any:
        """Record some `choices` for later notebooks to follow, and return them all. Nothing is deleted."""
        from ..papers import Choices

        with self.folder.editing() as manifest:
            self.guard.check()
            old, new = manifest["choices"], replace(Choices(**manifest["choices"]), **choices)
            manifest["choices"] = asdict(new)
        if asdict(new) != old:
            self.changed()
        self._depend_on(*(f"choices|{name}" for name in choices))
        return new

    def first_fold(self) -> tuple[Corpus, Corpus]:
        """Return the training and the validation subjects of fold 1, for a closer look at one fitted model."""
        _, _, train, validation = next(stages(self.splits))
        return self.corpus.select(train), self.corpus.select(validation)

    def sweep(self, name: str, seed: int | None = None) -> "Run":
        """Return a run in the subfolder `sweeps/<name>`, whose systems stay off our leaderboard.

        It has our choices, and our split unless you give another `seed`.
        """
        folds = self.folds if seed is None else Folds(self.subjects, make_splits(self.subjects, seed))
        folder, choices = RunFolder(self.folder.path / "sweeps" / check_name(name)), asdict(self.choices)
        source.start(folder, folds, self.seed if seed is None else seed, self.folder.manifest["corpus"], choices)
        sweep = Run.stored(folder.path)
        sweep.notebook, sweep.guard, sweep.jobs, sweep.scheduler = self.notebook, self.guard, self.jobs, self.scheduler
        sweep._source = self._source
        sweep.set_choices(**choices)
        return sweep

    def score(self, *systems: Any, by: str = "chunk") -> pd.DataFrame:
        """Fit the `systems` in every fold and stage, and store and return their scores `by` "chunk" or "writing"."""
        self._score(systems, by)
        return self.scores(*(system.name for system in systems), by=by)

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
        made, sources, certain = [], {}, self.folder.manifest["choices"]["certain"]
        for name, given in plan.items():
            scores, policies = self.scores(name, by=by), as_list(given)
            sources[name] = self._depend_on(f"scores/{name}|{by}", *uses_certain(policies))
            for policy in policies:
                made.append(decide(scores, policy, stage).assign(policy=policy_name(policy, certain)))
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
        one_of("aim", aim, *AIMS)
        search = policies if callable(policies) else as_list(policies) or candidate_policies
        aims = list(dict.fromkeys([aim, *LEADERBOARD_AIMS])) if by == "writing" else [aim]
        behind = uses_certain(as_list(policies)) + (["choices|delay"] if by == "chunk" else [])
        names = as_list(names)
        made = pd.concat([choose_policy(self.scores(name, by=by), search, aims) for name in names], ignore_index=True)
        sources = {name: self._depend_on(f"scores/{name}|{by}", *behind) for name in names}
        write_decisions(self, batch, made, sources)
        if best:
            winners = pd.concat(choose_system(own, best, name) for name, own in made.groupby("aim", sort=False))
            if protocols_of(self.folder, best):
                raise InputError(f"{best} is the name of a system. Use another.")
            check_names_are_free(self.folder, {best: winners["origin"].iloc[0]})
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
        check_name(batch)
        one_of("aim", aim, *AIMS)
        if not callable(policies):
            for policy in (policies := as_list(policies)):
                check_policy(policy, by)
        systems = as_list(systems)
        self._score(systems, by)
        return self.choose(batch, [system.name for system in systems], policies, by, aim, best)

    def evaluate(self, scores: pd.DataFrame, *policies: Any, stage: str = "validation") -> pd.DataFrame:
        """Return what some `policies` would make of `scores` in one `stage`, as `summarise` does. Nothing is stored."""
        self.folds.check_complete(scores)
        scores = self._labelled(scores)
        systems = [own for _, own in scores.groupby(["system", "by"], sort=False)]
        return summarise(pd.concat(decide(own, policy, stage) for own in systems for policy in policies), stage)

    def systems(self, origin: str) -> list[str]:
        """Return the names of the scored systems of one `origin`: "paper", "baseline", "workbook" or "user"."""
        names = self.folder.names("scores")
        return [name for name in names if self.folder.note(f"scores/{name}")["origin"] == origin]

    def scores(self, *names: str, by: str = "chunk") -> pd.DataFrame:
        """Return the stored scores of the systems with these `names`, `by` "chunk" or "writing"."""
        one_of("by", by, *PROTOCOLS)
        if not names:
            raise InputError('Name one or more systems, as in run.scores("TVT-NB").')
        with self.folder.reading():
            for name in names:
                if by not in protocols_of(self.folder, name):
                    raise InputError(
                        f"This run has no scores of {name} by {by}. Run the notebook that makes them first."
                    )
            self._depend_on(*(f"scores/{name}|{by}" for name in names))
            delay = self.folder.manifest["choices"]["delay"]
            tables = [read_scores(self.folder, self.folds, name, by, delay) for name in names]
        return self._labelled(pd.concat(tables, ignore_index=True))

    def decisions(self, *batches: str, by: str = "chunk") -> pd.DataFrame:
        """Return the stored decisions of some `batches`, or else of all that still stand, `by` one protocol."""
        with self.folder.reading():
            parts = self.catalogue(by)
            for batch in batches:
                known(f"batch of decisions by {by} called", batch, parts["batch"])
            wanted = [parts[parts["batch"] == batch] for batch in batches] or [parts.query("yardstick or not outdated")]
            return self.decisions_in(pd.concat(wanted))

    def rivals(self, *names: str, by: str = "chunk", aim: str = "erde50") -> pd.DataFrame:
        """Return the leaderboard's decisions of the papers' systems, the baselines and others with these `names`."""
        with self.folder.reading():
            parts = self.catalogue(by)
            for name in names:
                known(f"system with decisions by {by} called", name, parts["system"])
            others = set(names).difference(parts["system"][parts["yardstick"]])
            return headline(self.decisions_in(parts[parts["yardstick"] | parts["system"].isin(others)]), aim)

    def catalogue(self, by: str) -> pd.DataFrame:
        """Return a row for each system's decisions in each batch, `by` one protocol, and whether they are `outdated`."""
        one_of("by", by, *PROTOCOLS)
        return catalogue(Ledger(self.folder), by)

    def decisions_in(self, parts: pd.DataFrame) -> pd.DataFrame:
        """Return the decisions in some `parts`, which are rows of the `catalogue`."""
        self._depend_on(*parts["part"])
        return self._labelled(read_decisions(self.folder, parts))

    def _score(self, systems: Any, by: str) -> None:
        from ..scoring import check_are_systems, score_stages

        check_are_systems(systems)
        origins = {system.name: getattr(system, "origin", "user") for system in systems}
        check_names_are_free(self.folder, origins)
        sources = {system.name: self._choices_behind(system) for system in systems}
        # Scores by chunk are quick, and show whether a model is the one that is stored under its name.
        both = by == "writing" or any(protocols_of(self.folder, name) == ["writing"] for name in origins)
        scored = score_stages(self.corpus, self.splits, systems, by, both, self.jobs, self.scheduler)
        steps = {protocol: self.folds.steps(protocol) for protocol in (PROTOCOLS if both else [by])}
        for (name, origin), own in zip(origins.items(), scored, strict=True):
            tables = {protocol: steps[protocol].assign(score=scores) for protocol, scores in own.scores.items()}
            write_scores(self, name, tables, own.held_out, sources[name], origin=origin)

    def _choices_behind(self, system: Any) -> dict[str, str]:
        """One of the papers' systems must have been built with the run's choices, and goes out of date with them."""
        built_with = getattr(system, "choices", {}) if getattr(system, "origin", "") == "paper" else {}
        if not built_with.items() <= self.folder.manifest["choices"].items():
            raise InputError(f"This {system.name} was not built with the run's choices. Run the notebook from the top.")
        return self._depend_on(*(f"choices|{name}" for name in built_with))

    def _depend_on(self, *parts: str) -> dict[str, str]:
        self.guard.check()
        return self.read(Ledger(self.folder), parts)

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        if (table["by"] == "chunk").any():
            self.read(Ledger(self.folder), ["choices|delay"])
        return self.folds.labelled(table, self.folder.manifest["choices"]["delay"])


def uses_certain(policies: Iterable[Any]) -> list[str]:
    """Return the choice of what "p = 1" means, if any of the `policies` has that threshold."""
    return ["choices|certain"] if any(threshold_of(policy) == 1 for policy in policies) else []


def as_list(given: Any) -> list:
    """Return several things that are `given`, or just one, as a list."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
