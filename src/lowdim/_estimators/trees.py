"""Keep the features that trees need to predict the target, alone or together."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.isotonic import isotonic_regression

from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.state import Saved, State
from lowdim._core.types import Array, Matrix, Progress
from lowdim._core.wording import listed, number, plural, shorten
from lowdim._estimators import _parameters as allow
from lowdim._estimators._base import seed_of
from lowdim._estimators._selector import NamedColumns, Selector
from lowdim._estimators._targets import holds_classes
from lowdim._trees.problem import MOST_COLUMNS, MOST_ROWS, SelectionProblem, varying_columns
from lowdim._trees.ranking import rank_columns
from lowdim._trees.rows import drifting_with
from lowdim._trees.shadows import select_columns

_NOTHING_KEPT = (
    "Kept nothing, as no feature beat shuffled copies. Either there is no relation, or these rows "
    "do not show it to trees. To keep the best few all the same, say how many."
)
# The notes that bear on whether to believe the selection, as the headline has them.
_DOUBTS = {
    "rows-not-independent": (
        "Do not rely on that: the rows are not independent, so unrelated columns pass too."
    ),
    "trees-screened": "In a table this wide, columns that matter only together can be missed.",
}


class TreeSelector(Selector):
    """Keep the features that boosted trees need, also those that matter only together.

    Parameters
    ----------
    k : How many features to keep, by dropping the least important in rounds. By default it keeps
        those that beat shuffled copies of the features, which may be none.
    task : "classify" takes a numeric target for classes and "regress" for amounts. "auto" takes up
        to 20 different whole numbers for classes, with a note.
    random_state : Seeds the trees and the shuffles.

    Attributes
    ----------
    support_ : A mask of the kept features.
    ranking_ : Each feature's place, from 1. With `k`, the first j are those that `k=j` keeps.
    scores_ : Each feature's importance: roughly the share of the target's variance that it helps
        to explain on held-out rows, less what it has in common with a better feature. Scores are
        levelled where they would rise along the ranking.
    notes_ : The choices that were made.
    """

    _allowed: ClassVar[allow.Allowed] = {
        "k": [allow.whole(1), allow.NONE],
        "task": [allow.TASK],
        "random_state": [allow.SEED],
    }
    _state: ClassVar[State] = {**Selector._state, "ranking_": Saved("columns", "iu", least=1)}
    _measure = "importance"
    _needs_target = True

    def __init__(self, k: int | None = None, *, task: str = "auto", random_state: Any = 0) -> None:
        self.k = k
        self.task = task
        self.random_state = random_state

    def _select(self, X: Matrix, target: Array | None, columns: NamedColumns) -> None:
        assert target is not None
        self._set_varying(varying_columns(X))
        # Trees draw columns by position, so they get them in an order that ignores the table's.
        order = columns.ranked(self._varies.astype(float))
        n_classes = int(target.max()) + 1 if holds_classes(target) else 0
        rng = np.random.default_rng(seed_of(self.random_state))
        problem = SelectionProblem.of(X, target, n_classes, order, rng)
        ranking = rank_columns(problem, rng)
        kept = ranking.order[: self._kept_count(self.k)] if self.k else select_columns(problem, rng)

        self.support_ = np.isin(np.arange(X.shape[1]), kept)
        self._order = ranking.order[np.argsort(~self.support_[ranking.order], kind="stable")]
        self.ranking_ = np.argsort(self._order) + 1
        levelled = isotonic_regression(ranking.importances[self._order], increasing=False)
        self.scores_ = levelled[self.ranking_ - 1]
        self.notes_ += _problem_notes(problem, X.shape[0])
        if not len(kept):
            self.notes_.append(Note("nothing-beats-shuffles", _NOTHING_KEPT, "-k"))
        elif not self.k:
            self.notes_ += self._order_notes(X, target, columns.names)

    def _fit_rows(
        self, X: Matrix, y: Array | None, names: Sequence[str], progress: Progress
    ) -> Matrix:
        # `transform` would warn of an empty selection, which the notes have said already.
        return X[:, np.flatnonzero(self._fit_named(X, y, names).support_)]

    def _verdict(self, names: Sequence[str], target_name: str) -> str:
        codes, best = {note.code for note in self.notes_}, self._order[0]
        if self.k:
            verdict = (
                f"Trees rank {shorten(names[best], 40)} first for predicting {target_name} "
                f"(importance {number(self.scores_[best], 3)}). A ranking is no test against "
                "noise: leave out -k for that."
            )
        elif self.support_.any():
            verdict = f"Each tells more about {target_name} than shuffled copies do."
        else:
            verdict = f"None tells more about {target_name} than shuffled copies do."
        return " ".join([verdict, *(text for code, text in _DOUBTS.items() if code in codes)])

    def _reasons(self, names: Sequence[str]) -> list[str]:
        if self.k is None:
            verbs = np.where(self.support_, "Beats", "Adds no more than")
            return [f"{verb} shuffled copies." for verb in verbs]
        leaders = f"the {self.support_.sum():,} that the trees need most"
        return [
            f"{'Among' if kept else 'Not among'} {leaders} (place {place:,})."
            for kept, place in zip(self.support_, self.ranking_, strict=True)
        ]

    def _order_notes(self, X: Matrix, target: Array, names: Sequence[str]) -> list[Note]:
        """Shuffling tests a column only if its rows, or the target's, are independent."""
        kept = self._order[: self.support_.sum()]
        drifting = kept[drifting_with(dense(X[:MOST_ROWS][:, kept]), target[:MOST_ROWS])]
        message = (
            f"Neighbouring rows are alike in the target and in "
            f"{listed([names[column] for column in drifting], 3)}, as in a series or in repeated "
            "measurements. Such columns beat shuffled copies even if they are unrelated to the "
            "target, so check them with `lowdim compare` and --time or --group."
        )
        return [Note("rows-not-independent", message)] if len(drifting) else []


def _problem_notes(problem: SelectionProblem, n_rows: int) -> list[Note]:
    notes, n_columns = [], len(problem.varying)
    if n_rows > MOST_ROWS:
        message = f"The trees judged the features on {MOST_ROWS:,} of {plural(n_rows, 'row')}."
        notes.append(Note("trees-sample", message))
    if problem.n_copies:
        message = (
            f"The trees left out {plural(problem.n_copies, 'duplicate row')}, as duplicates "
            "would make any feature look useful."
        )
        notes.append(Note("trees-duplicates", message))
    if n_columns > MOST_COLUMNS:
        message = (
            f"The trees saw the {MOST_COLUMNS:,} of {n_columns:,} features that tell most on their "
            "own, so features that matter only together may have been missed."
        )
        notes.append(Note("trees-screened", message))
    return notes
