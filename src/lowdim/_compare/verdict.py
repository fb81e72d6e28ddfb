"""A comparison's advice, in a few plain sentences."""

from lowdim._compare.record import ALL_FEATURES, Candidate, Comparison
from lowdim._core.wording import capitalised, plural, shorten


def headline(record: Comparison) -> list[str]:
    return [_recommendation(record), *_standing(record)]


def _recommendation(record: Comparison) -> str:
    choice, columns = record.recommended, record.baseline.k
    target = shorten(record.target.name, 40)
    if choice is None:
        return f"Nothing predicts {target} better than chance."
    if choice.method == ALL_FEATURES:
        return f"Keep all {plural(columns, 'column')}: every reduction predicts {target} worse."
    unit = "column" if choice.selects else "dimension"
    verb = "is" if choice.k == 1 else "are"
    return f"{choice.k:,} of {plural(columns, unit)} {verb} enough to predict {target}."


def _standing(record: Comparison) -> list[str]:
    choice, metric = record.featured, record.metric
    own, whole, chance = (
        record.score_text(candidate.score) for candidate in (choice, record.baseline, record.chance)
    )
    if record.recommended is None:
        return [
            f"The best {metric} is {own} against {chance} by chance, a gap that luck can explain.",
            "No reduction is recommended.",
        ]
    if choice.method == ALL_FEATURES:
        return [f"{capitalised(metric)} is {own} with all columns, against {chance} by chance."]
    return [
        f"Use {choice.title}, followed by {choice.model_title}.",
        f"{capitalised(metric)} is {own}, against {whole} with all columns and {chance} by chance.",
        *_own_columns(record, choice),
    ]


def _own_columns(record: Comparison, choice: Candidate) -> list[str]:
    """Beside a choice that blends columns, the smallest selection as good, or else the best."""
    selections = [one for one in record.candidates if one.selects]
    if choice.selects or not selections:
        return []
    enough = choice.score - choice.score_sd / record.folds**0.5
    enough = min(enough, max(one.score for one in selections))
    best = min(
        (one for one in selections if one.score >= enough), key=lambda one: (one.k, -one.score)
    )
    how = f"{best.title.lower()} of {best.k:,}"
    return [f"To keep your own columns unblended, {how} scores {record.score_text(best.score)}."]
