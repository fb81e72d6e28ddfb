"""From scores to a recommendation, or to the candidate that the user picked."""

import numpy as np

from lowdim._compare.candidates import Scored, best
from lowdim._compare.chance import beats_chance
from lowdim._compare.held_out import HeldOut
from lowdim._compare.options import Pick
from lowdim._compare.record import ALL_FEATURES, Candidate
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.wording import listed

# However uncertain the scores, a candidate further than this below the best is not "as good".
_MOST_GIVEN_UP = 0.05
# In standard errors of the difference. The larger sizes are many, so one may lead by luck.
_CLEAR_LEAD = 3.0


def above_chance(
    held_out: HeldOut, scored: list[Scored], chance: Candidate, seed: int
) -> list[Scored]:
    follows = beats_chance(held_out, np.array([one.predictions for one in scored]), seed)
    floor = max(chance.score, 0)
    return [
        one for one, it in zip(scored, follows, strict=True) if it and one.candidate.score > floor
    ]


def recommend(held_out: HeldOut, real: list[Scored]) -> tuple[Scored, Note]:
    """The smallest candidate within a standard error of the best.

    That error is mostly common to all candidates, so it can hide a weak column that does help.
    A selection therefore grows while a larger one is clearly better on the same rows.
    """
    leader = best(real).candidate
    floor = leader.score - min(leader.score_se, _MOST_GIVEN_UP)
    close = [one for one in real if one.candidate.score >= floor]
    close.sort(key=lambda one: (one.candidate.k, -one.candidate.score))

    def is_clearly_beaten(one: Scored) -> bool:
        return one.candidate.selects and any(
            held_out.lead(other.predictions, one.predictions) > _CLEAR_LEAD
            for other in close
            if other.candidate.selects and other.candidate.k > one.candidate.k
        )

    choice = next(one for one in close if not is_clearly_beaten(one))
    top = (
        f"The best {held_out.problem.metric} is {leader.score:.3f} ({leader.method} at k = "
        f"{leader.k:,}), with a standard error of {leader.score_se:.3f}."
    )
    if choice.candidate.method == ALL_FEATURES:
        return choice, Note("keep-all-features", f"{top} No reduction comes close to it.", "-k")
    rule = f"Recommended the smallest that reaches {floor:.3f}"
    rule += "." if choice is close[0] else " and that more columns do not clearly beat."
    return choice, Note("smallest-near-best", f"{top} {rule}", "--pick")


def chance_note(held_out: HeldOut, scored: list[Scored], chance: Candidate) -> Note:
    score = best(scored).candidate.score
    why = f"with {len(held_out.y):,} rows and {len(scored)} tries that cannot be told from luck"
    message = (
        f"Nothing beats chance, so nothing is recommended. The best {held_out.problem.metric} is "
        f"{score:.3f} against {chance.score:.3f} by chance, and "
        f"{why if score > 0 else 'it takes more than 0 to be of use'}."
    )
    return Note("no-better-than-chance", message, "--pick")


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
