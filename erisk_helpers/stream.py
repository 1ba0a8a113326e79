"""Decide on subjects as their writings arrive, round by round, as eRisk's server has sent them since 2019."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .checks import InputError
from .corpus import Corpus, check_corpus
from .io.round_log import RoundLog
from .io.rounds import read_round
from .policies import check_policy, describe, stops
from .prediction import has_known_word
from .systems import scores_at, scores_of


class Stream:
    """A fitted system and a policy, with all that they have read so far.

    As in `predict`, no one is alerted on before they have written a word that the training corpus holds.

    Args:
        system: Any fitted system.
        policy: Any policy that reads by writing, fitted if it is one that learns.
        log: A file in which to keep each round before it is answered, so that a new `Stream` on the same file goes on
            from there. It holds the writings as text, and only you can read it.
    """

    def __init__(self, system: Any, policy: Any, log: str | Path | None = None) -> None:
        check_policy(policy, "writing")
        self.system, self.policy = system, policy
        self._rounds: list[pd.DataFrame] = []  # each with subject, date, text, score and alert
        self._log = RoundLog(Path(log).expanduser(), f"{system.name}; {describe(policy)}") if log else None
        if self._log:
            self._rounds = self._log.read()
        if self._rounds:
            self._check_same_model()

    def step(self, round_: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Read one round, and answer it. One that has been read before, or is refused, changes nothing.

        Args:
            round_: The server's list, with a writing or a thread for each subject that still has one.

        Returns:
            The list to post: `nick`, `decision` (1 for an alert, which is final) and `score`, for every subject so far.
        """
        number, writings = read_round(round_)
        if number is None:
            return self._answer(len(self._rounds))
        if number > len(self._rounds):
            raise InputError(
                f"This is round {number}, but round {len(self._rounds)} has not been read. The server never sends an "
                "earlier round again, so a Stream that starts anew needs the log of the one before."
            )
        if number == len(self._rounds):
            decided = self._decide(writings)
            if self._log:
                self._log.append(decided)
            self._rounds.append(decided)
        elif not self._rounds[number][["subject", "text"]].equals(writings[["subject", "text"]]):
            raise InputError(f"Round {number} has been read before, with other writings. Is this another task's log?")
        return self._answer(number + 1)

    def history(self) -> pd.DataFrame:
        """Return each `subject`'s `score` at each `step` so far, and whether it has had an `alert` by then."""
        if not self._rounds:
            return pd.DataFrame(columns=["subject", "step", "score", "alert"])
        table = pd.concat(self._rounds).sort_values("subject", kind="stable", ignore_index=True)
        table["step"] = table.groupby("subject").cumcount() + 1
        return table[["subject", "step", "score"]].assign(alert=table.groupby("subject")["alert"].cummax())

    def _decide(self, new: pd.DataFrame) -> pd.DataFrame:
        """Score the whole histories of those with a new writing, so that each method has one implementation."""
        so_far = pd.concat([*self._rounds, new.assign(score=np.nan, alert=False)], ignore_index=True)
        owner = pd.Index(new["subject"]).get_indexer(so_far["subject"])
        so_far = so_far.iloc[np.argsort(owner, kind="stable")[np.count_nonzero(owner < 0) :]]
        corpus = Corpus(new.set_index("subject")[[]], so_far, "stream")
        read, latest = corpus.steps("writing"), np.cumsum(corpus.sizes) - 1
        scores = so_far["score"].to_numpy().copy()
        scores[latest] = scores_at(self.system, corpus, read.iloc[latest])
        return new.assign(score=scores[latest], alert=self._alerts(corpus, scores))

    def _alerts(self, corpus: Corpus, scores: np.ndarray) -> np.ndarray:
        read = corpus.steps("writing")
        table = read.reset_index().assign(score=scores, by="writing")
        return stops(table, self.policy, has_known_word(self.system, corpus, read))[1]

    def _check_same_model(self) -> None:
        """A name says little, so the log is ours only if we would have given its scores and its alerts."""
        logged = pd.concat(self._rounds).sort_values("subject", kind="stable")
        alerts = logged.groupby("subject")[["alert"]].max()
        corpus = Corpus(alerts, logged, "stream")
        same_scores = np.allclose(scores_of(self.system, corpus, "writing"), logged["score"], rtol=1e-6, atol=0)
        if not same_scores or (self._alerts(corpus, logged["score"].to_numpy()) != alerts["alert"]).any():
            raise InputError(
                "This log was written by another model: its scores or alerts are not this one's. Train as you did "
                "before, with the same corpus and seed, or give this Stream a file of its own."
            )

    def _answer(self, rounds: int) -> list[dict[str, Any]]:
        if not rounds:
            return []
        subjects = pd.concat(self._rounds[:rounds]).groupby("subject").agg({"alert": "max", "score": "last"})
        return [{"nick": nick, "decision": int(alert), "score": score} for nick, alert, score in subjects.itertuples()]


def replay(corpus: Corpus) -> Iterator[list[dict[str, Any]]]:
    """Yield the rounds in which the server would send a `corpus`, without its labels."""
    check_corpus(corpus)
    items = corpus.writings[["subject", "text"]].set_axis(["nick", "content"], axis=1)
    items["number"] = items.groupby("nick").cumcount()
    items["date"] = corpus.writings["date"].astype("str").fillna("")
    for _, round_ in items.assign(title="").groupby("number"):
        yield round_.to_dict("records")
