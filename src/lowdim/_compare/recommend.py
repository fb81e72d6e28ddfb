"""From scores to a recommendation, or to the candidate that the user picked."""

import numpy as np

from lowdim._compare.candidates import Scored, best
from lowdim._compare.held_out import HeldOut
from lowdim._compare.options import Pick
from lowdim._compare.record import ALL_FEATURES, Candidate
from lowdim._compare.safety import safe_columns
from lowdim._core.errors import InputError
from lowdim._core.matrices import dense
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._core.wording import listed

# However uncertain the scores, a candidate further than this below the best is not "as good".
_MOST_GIVEN_UP = 0.05
# In standard errors of the difference. The larger sizes are many, so one may lead by luck.
_CLEAR_LEAD = 3.0
_MOST_GROWN = 10
# A model leans on a column that correlates this much with another, even if it adds nothing.
_ECHO = 0.4


def above_chance(scored: list[Scored], follows: Array, chance: Candidate) -> list[Scored]:
    """Those that `follows` marks as beyond luck, and those about as good as the best of them."""
    useful = {
        one: passes
        for one, passes in zip(scored, follows, strict=True)
        if one.candidate.score > max(chance.score, 0)
    }
    if not (passed := [one for one in useful if useful[one]]):
        return []
    floor = _floor(best(passed).candidate)
    return [one for one in useful if useful[one] or one.candidate.score >= floor]


def _floor(leader: Candidate) -> float:
    return as_good_as(leader.score, leader.score_se)


def as_good_as(score: float, error: float) -> float:
    """The least score that counts as close to this one."""
    return score - min(error, _MOST_GIVEN_UP)


def recommend(held_out: HeldOut, real: list[Scored], width: int, seed: int) -> tuple[Scored, Note]:
    """The smallest candidate within a standard error of the best, of `width` columns.

    That error is mostly common to all candidates, so it can hide a weak column that does help.
    A selection therefore gives way to a larger one whose further columns are shown to.
    """
    leader = best(real).candidate
    floor = _floor(leader)
    close = [one for one in real if one.candidate.score >= floor]
    close.sort(key=lambda one: (one.candidate.k, -one.candidate.score))
    choice = close[0]
    for size in sorted({one.candidate.k for one in close if one.candidate.selects}):
        larger = next(one for one in close if one.candidate.selects and one.candidate.k == size)
        can_grow = choice.candidate.selects and size > choice.candidate.k
        if can_grow and _adds_to(held_out, larger, choice, width, seed):
            choice = larger
    top = (
        f"The best {held_out.problem.metric} is {leader.score:.3f} ({leader.method} at k = "
        f"{leader.k:,}), with a standard error of {leader.score_se:.3f}."
    )
    if choice.candidate.method == ALL_FEATURES:
        return choice, Note("keep-all-features", f"{top} No reduction comes close to it.", "-k")
    rule = f"Recommended the smallest that reaches {floor:.3f}"
    rule += "." if choice is close[0] else " and lacks no column that was shown to help."
    return choice, Note("smallest-near-best", f"{top} {rule}", "--pick")


def _adds_to(held_out: HeldOut, larger: Scored, smaller: Scored, width: int, seed: int) -> bool:
    """Whether it is clearly better, or its further columns are safe and tell something new."""
    lead, steady = held_out.lead(larger.predictions, smaller.predictions), larger.reduced.steady
    if lead > _CLEAR_LEAD:
        return True
    if len(steady) < larger.candidate.k or len(steady) > _MOST_GROWN:
        return False
    further = [name for name in steady if name not in smaller.reduced.steady]
    rows = larger.reduced.folds[0]
    with np.errstate(invalid="ignore"):
        ties = np.abs(np.corrcoef(dense(rows.train), rowvar=False) - np.eye(rows.train.shape[1]))
    echoes = ties[[list(rows.features).index(name) for name in further]].max() > _ECHO
    if echoes and lead <= 1:
        return False
    return safe_columns(held_out, larger, further, width, seed) == further


def chance_note(held_out: HeldOut, scored: list[Scored], chance: Candidate) -> Note:
    score = best(scored).candidate.score
    why = f"with {len(held_out.y):,} rows and {len(scored)} tries that cannot be told from luck"
    why += " or a shared trend" * (held_out.problem.times is not None)
    message = (
        f"Nothing beats chance, so nothing is recommended. The best {held_out.problem.metric} is "
        f"{score:.3f} against {chance.score:.3f} by chance, and "
        f"{why if score > 0 else 'it takes more than 0 to be of use'}."
    )
    return Note("no-better-than-chance", message, "--pick")


def level_notes(held_out: HeldOut, follows: Array) -> list[Note]:
    """For a series in which nothing was of use, though something passed the test."""
    name = held_out.problem.target.name
    message = (
        f"Some columns do move with the changes in {name}, but miss its level. Try to predict its "
        "change from the row before."
    )
    is_amount_in_time = held_out.problem.times is not None and not held_out.problem.classes
    return [Note("level-not-predicted", message)] if is_amount_in_time and follows.any() else []


def picked(pick: Pick, scored: list[Scored]) -> Scored:
    """Without a model's name, the reduction's best."""
    own = [one for one in scored if one.candidate.method == pick.method]
    sizes = sorted({one.candidate.k for one in own})
    found = [one for one in own if pick.k in (None, one.candidate.k)]
    if not found or (pick.k is None and len(sizes) > 1):
        gives = (
            f"was scored at k = {listed(list(map(str, sizes)), 15)}" if own else "was not scored"
        )
        raise InputError(f"--pick needs a size that was scored, and {pick.method} {gives}.")
    if not (judged := [one for one in found if pick.model in (None, one.candidate.model)]):
        models = listed([one.candidate.model for one in found])
        raise InputError(f"--pick names {pick.model}, but that candidate has only {models}.")
    return best(judged)
