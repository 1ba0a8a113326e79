"""A run: one corpus, split and seed, and the scores and decisions stored for them."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..checks import IDENTITY, InputError, check_decisions, one_of
from ..choices import Choices
from ..corpus import PROTOCOLS, Corpus
from ..display.shown import keep_errors_in_sight
from ..folds import Folds
from ..measures import AIMS
from ..policies import check_policy, decide, paper_policies, policy_name, threshold_of
from ..results import headline, summarise
from ..scoring import origin_of, score_stages
from ..selection import Search, candidate_policies, choose_policy, choose_system
from ..splits import check_seed, make_splits, stages
from ..support.tasks import check_jobs
from . import location, source, standings
from .folder import RunFolder, check_name
from .gallery import Gallery, set_aside_outdated
from .ledger import Ledger
from .provenance import Provenance
from .start import another_run, stamp_of, start
from .stored_decisions import read_decisions, write_decisions
from .stored_scores import check_name_is_free, check_systems, protocols_of, read_held_out, read_scores, write_scores

LEADERBOARD_AIMS = ("erde5", "erde50", "f_latency")


class Run:
    """A notebook's way into the run folder.

    `score` trains systems, `decide` applies policies that you give, and `choose` picks them on validation. `trial`
    is `score` and then `choose`. All four store what they return, while `evaluate` only looks. `scores`, `decisions`
    and `rivals` read back, and `table`, `figure` and `finding` are those of a `Gallery`.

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
        keep_errors_in_sight()
        check_jobs(jobs)
        check_seed(0 if seed is None else seed)
        folder = RunFolder.existing(location.folder_to_open(corpus, run_dir, seed))
        if seed not in (None, folder.manifest["seed"]):
            raise another_run(folder, "seed", folder.manifest["seed"], seed)
        source.check_unchanged(folder, corpus)
        following = not (run_dir or corpus) and seed is None
        self._open(Provenance(folder, notebook, list(needs), following), corpus, jobs, scheduler)
        self.provenance.check_needs()
        self.gallery.guard_kernel()

    def _open(self, provenance: Provenance, corpus: str, jobs: int, scheduler: str) -> None:
        self.provenance, self.folder, self._source = provenance, provenance.folder, corpus
        self.jobs, self.scheduler = jobs, scheduler
        self.seed: int = self.folder.manifest["seed"]
        self.corpus_name: str = self.folder.manifest["corpus"]["name"]
        self.gallery = Gallery(provenance, self.corpus_name)
        self.table, self.figure, self.finding = self.gallery.table, self.gallery.figure, self.gallery.finding

    @classmethod
    def start(cls, corpus: str = "", run_dir: str = "", seed: int = 0, *, notebook: str = "", **reading: str) -> "Run":
        """Load and split a `corpus`, and return its run, which becomes the current one.

        With no `run_dir`, another corpus or `seed` gets a folder of its own. `reading` goes to `load_corpus`.
        """
        keep_errors_in_sight()
        check_seed(seed)
        loaded, entry = source.load(corpus, reading)
        folds = Folds.of(loaded, seed)
        stamp = stamp_of(loaded.fingerprint, seed, folds)
        path = (
            location.named_folder(run_dir) if run_dir else location.folder_to_start(corpus, seed, stamp, entry["dates"])
        )
        start(RunFolder(path), folds, seed, entry)
        if not run_dir or location.pointer().exists():
            location.make_current(path)
        source.hand_over(source.remember(loaded, entry))
        return cls(notebook, run_dir=str(path))

    @classmethod
    def stored(cls, folder: Path | str) -> "Run":
        """Return the run in a `folder`, for its stored results alone. Its corpus is not looked at."""
        return cls._in(RunFolder.existing(Path(folder).expanduser().absolute()), "", "", -1, "")

    @classmethod
    def _in(cls, folder: RunFolder, notebook: str, corpus: str, jobs: int, scheduler: str) -> "Run":
        run = object.__new__(cls)
        run._open(Provenance(folder, notebook), corpus, jobs, scheduler)
        return run

    def __repr__(self) -> str:
        return f"Corpus {self.corpus_name}, seed {self.seed}, in the folder {location.as_shown(self.folder.path)}"

    @cached_property
    def corpus(self) -> Corpus:
        """The text, which is loaded only if something asks for it."""
        from ..counts.blocks import limit_threads

        limit_threads(self.jobs)
        return source.corpus_of(self.folder, self._source, self.subjects)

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
    def choices(self) -> Choices:
        """The choices made where the papers are silent. What is shown from here on depends on all of them."""
        return self.provenance.choices()

    def set_choices(self, **choices: Any) -> Choices:
        """Record some `choices` for later notebooks to follow, and return them all. Nothing is deleted."""
        with self.folder.editing() as manifest:
            old = manifest["choices"]
            new = manifest["choices"] = asdict(replace(Choices(**old), **choices))
        for name in choices:
            self.provenance.seen.pop(f"choices|{name}", None)
        if new != old:
            set_aside_outdated(self.folder)
        return self.provenance.choices(*choices)

    def first_fold(self) -> tuple[Corpus, Corpus]:
        """Return the training and the validation subjects of fold 1, for a closer look at one fitted model."""
        _, _, train, validation = next(stages(self.splits))
        return self.corpus.select(train), self.corpus.select(validation)

    def sweep(self, name: str, seed: int | None = None, **choices: Any) -> "Run":
        """Return a run in the subfolder `sweeps/<name>`, whose systems stay off our leaderboard.

        It has our split and choices, unless you give another `seed` or other `choices`.
        """
        folds = self.folds if seed is None else Folds(self.subjects, make_splits(self.subjects, seed))
        folder = RunFolder(self.folder.path / "sweeps" / check_name(name))
        start(folder, folds, self.seed if seed is None else seed, self.folder.manifest["corpus"])
        sweep = self._in(folder, self.provenance.notebook, self._source, self.jobs, self.scheduler)
        sweep.set_choices(**asdict(self.choices) | choices)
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
        made, sources = [], {}
        certain = self.folder.manifest["choices"]["certain"]
        for name, policies in ((name, as_list(policies)) for name, policies in plan.items()):
            scores, held_out = self.scores(name, by=by), self._held_out(name, by)
            sources[name] = [f"scores/{name}|{by}", *self._depend_on_certain(policies)]
            for policy in policies:
                decided = decide(scores, policy, stage, held_out)
                made.append(decided.assign(policy=policy_name(policy, certain), selected_on=selected_on))
        decisions = pd.concat(made, ignore_index=True)
        check_decisions(decisions, IDENTITY)
        return self._store(batch, decisions, sources)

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
            policies: By default the TVT paper's by chunk, and `candidate_policies` by writing.
            by: "chunk" or "writing". By writing, a choice is also stored for each aim of that leaderboard.
            aim: The measure to choose by: "erde5", "erde50", "f1" or "f_latency".
            best: A name for one more row, for which each fold picks the system too.
        """
        one_of("aim", aim, *AIMS)
        if not policies:
            policies = (
                paper_policies(self.provenance.choices("certain").certain) if by == "chunk" else candidate_policies
            )
        policies = policies if callable(policies) else as_list(policies)
        aims = list(dict.fromkeys([aim, *LEADERBOARD_AIMS * (by == "writing")]))
        behind = ["choices|delay"] * (by == "chunk") + self._depend_on_certain([] if callable(policies) else policies)
        sources = {name: [f"scores/{name}|{by}", *behind] for name in as_list(names)}
        chosen = (choose_policy(self.scores(name, by=by), policies, aims, self._held_out(name, by)) for name in sources)
        made = self._store(batch, pd.concat(chosen, ignore_index=True), sources)
        if best:
            winners = pd.concat(choose_system(own, best, name) for name, own in made.groupby("aim", sort=False))
            check_name_is_free(self.provenance.ledger(), best, winners["origin"].iloc[0], scored=False)
            everything = {part for parts in sources.values() for part in parts}
            made = pd.concat([made, self._store(best.lower(), winners, {best: list(everything)})])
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
        for policy in [] if callable(policies) else (policies := as_list(policies)):
            check_policy(policy, by)
        systems = as_list(systems)
        self._score(systems, by)
        return self.choose(batch, [system.name for system in systems], policies, by, aim, best)

    def evaluate(self, scores: pd.DataFrame, *policies: Any, stage: str = "validation") -> pd.DataFrame:
        """Return what some `policies` would make of `scores` in one `stage`, as `summarise` does. Nothing is stored."""
        self.folds.check_complete(scores)
        scores, made = self._labelled(scores), []
        for (name, by), own in scores.groupby(["system", "by"], sort=False):
            learns = any(hasattr(policy, "fit") for policy in policies)
            held_out = self._held_out(name, by) if learns and self._are_ours(own, name, by) else None
            made += [decide(own, policy, stage, held_out) for policy in policies]
        return summarise(pd.concat(made), stage)

    def systems(self, origin: str) -> list[str]:
        """Return the names of the scored systems of one `origin`: "paper", "baseline", "workbook" or "user"."""
        names = self.folder.names("scores")
        return [name for name in names if self.folder.note(f"scores/{name}")["origin"] == origin]

    def scores(self, *names: str, by: str = "chunk") -> pd.DataFrame:
        """Return the stored scores of the systems with these `names`, `by` "chunk" or "writing"."""
        one_of("by", by, *PROTOCOLS)
        if not names:
            raise InputError('Name one or more systems, as in run.scores("TVT-NB").')
        return self._labelled(pd.concat([read_scores(self.provenance, name, by) for name in names], ignore_index=True))

    def decisions(self, *batches: str, by: str = "chunk") -> pd.DataFrame:
        """Return the stored decisions of some `batches`, or else of all that still stand, `by` one protocol."""
        one_of("by", by, *PROTOCOLS)

        def parts(ledger: Ledger) -> list[str]:
            return standings.of_batches(self.provenance, ledger, batches, by)

        return self._labelled(read_decisions(self.provenance, parts))

    def rivals(self, *names: str, by: str = "chunk", aim: str = "erde50") -> pd.DataFrame:
        """Return the leaderboard's decisions of the papers' systems, the baselines and others with these `names`."""
        one_of("by", by, *PROTOCOLS)

        def parts(ledger: Ledger) -> list[str]:
            return standings.of_rivals(self.provenance, ledger, names, by)

        return headline(self._labelled(read_decisions(self.provenance, parts)), aim)

    def _score(self, systems: Any, by: str) -> None:
        check_systems(self.provenance, systems)
        steps, replacing = self.folds.steps(by), any(protocols_of(self.folder, system.name) for system in systems)
        while systems:
            also = self._scored_only_otherwise(systems, by)
            scored = score_stages(self.corpus, self.splits, systems, by, also, self.jobs, self.scheduler)
            with self.folder.locked():
                # Another notebook may have scored some by the other protocol meanwhile. Those go round again.
                again = set(self._scored_only_otherwise(systems, by)) - set(also)
                for system, own in zip(systems, scored, strict=True):
                    if system.name not in again:
                        write_scores(self.provenance, system.name, origin_of(system), steps, own)
            systems = [system for system in systems if system.name in again]
        if replacing:
            set_aside_outdated(self.folder)

    def _scored_only_otherwise(self, systems: Any, by: str) -> list[str]:
        """These must score by both protocols, for only that can show whether the stored scores are the same model's."""
        return [
            system.name for system in systems if protocols_of(self.folder, system.name) == list({*PROTOCOLS} - {by})
        ]

    def _store(self, batch: str, decisions: pd.DataFrame, sources: Mapping[str, list[str]]) -> pd.DataFrame:
        write_decisions(self.provenance, batch, decisions, sources)
        set_aside_outdated(self.folder)
        return decisions

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        by_chunk = (table["by"] == "chunk").any()
        return self.folds.labelled(table, self.provenance.choices("delay").delay if by_chunk else "read")

    def _held_out(self, name: str, by: str) -> pd.DataFrame | None:
        held_out = read_held_out(self.folder, name, by)
        return None if held_out is None else self._labelled(held_out)

    def _are_ours(self, scores: pd.DataFrame, name: str, by: str) -> bool:
        """Scores from a sweep may share a name with ours, but our held-out scores are not theirs."""
        if by not in protocols_of(self.folder, name):
            return False
        which = ["fold", "stage", "subject", "step", "score"]
        return len(scores[which].merge(self.scores(name, by=by)[which])) == len(scores)

    def _depend_on_certain(self, policies: Iterable[Any]) -> list[str]:
        if not any(threshold_of(policy) == 1 for policy in policies):
            return []
        self.provenance.choices("certain")
        return ["choices|certain"]


def as_list(given: Any) -> list:
    """Return several things that are `given`, or just one, as a list."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
