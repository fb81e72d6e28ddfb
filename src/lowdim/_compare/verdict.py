"""A comparison's advice, in a few plain sentences that claim no more than was shown."""

from lowdim._compare.record import ALL_FEATURES, Candidate, Comparison, skill
from lowdim._core.notes import READING_DOUBTS, Note
from lowdim._core.wording import capitalised, listed, number, plural, shorten

_LEAK = "feature-gives-target-away"
DEPENDENT_ROWS = ("row-order", "series-not-tested-in-time", "repeated-id")
_SAMPLED = ("sampled-rows", "compare-sample")
DOUBTS = (*READING_DOUBTS, _LEAK, "level-not-predicted", *DEPENDENT_ROWS, *_SAMPLED)
# Both as shares of the way from chance to a perfect score.
_WEAK = 0.3
_WIDE_ERROR = 0.1
_NAMED_COLUMNS = 10


def doubts(record: Comparison) -> list[Note]:
    """The notes that would change the reader's decision. They stand in the headline."""
    return [note for code in DOUBTS for note in record.notes if note.code == code]


def is_assured(record: Comparison) -> bool:
    """Whether the featured candidate may be spoken of as holding on new rows."""
    return record.featured.beats_chance and not doubts(record)


def has_settled_columns(choice: Candidate) -> bool:
    """Whether most folds picked each column that a selection keeps."""
    return all(share > 0.5 for share in choice.shares.values())


def headline(record: Comparison) -> list[str]:
    warnings = [note.message for note in doubts(record)]
    verdicts = [one.verdict() for one in (record.pretreatments, record.spectra) if one]
    return [_title(record), *warnings, *_standing(record), *_pick(record), *filter(None, verdicts)]


def model_notes(record: Comparison) -> list[Note]:
    """What `apply` says of the saved model."""
    saved = record.featured
    message = (
        f"Predicted {record.target.name} from {saved.describe()}. In `compare`, its held-out "
        f"{record.metric} was {_with_error(record, saved)}"
        f"{'.' if saved.beats_chance else ', no better than chance.'}"
    )
    if saved.test and len({one["support"] for one in saved.test.per_class.values()}) > 1:
        message += (
            " lowdim's own models take the classes for equally common, in any probability too."
        )
    if record.pretreatments:
        message += f" The spectra had {record.pretreatments.used}, as in training."
    return [
        Note("predicted", message),
        *(one for one in doubts(record) if one.code not in (*_SAMPLED, *READING_DOUBTS)),
    ]


def equation_standing(record: Comparison, candidate: Candidate) -> str:
    """The scores of the very model that the candidate's equations spell out."""
    if candidate.test and record.task == "regress":
        rmse, score = number(candidate.test.scores["rmse"]), record.score_text(candidate.score)
        return (
            f"On held-out rows, {candidate.model_title} has an RMSE of {rmse} and an R² of {score}."
        )
    assert candidate.search is not None
    return (
        f"This is the linear kernel, whose held-out {record.metric} is "
        f"{record.score_text(candidate.search.test[0])}. Its sign gives the class."
    )


def _title(record: Comparison) -> str:
    choice, columns = record.recommended, record.baseline.k
    target, codes = shorten(record.target.name, 40), {note.code for note in record.notes}
    if choice is None:
        return f"Nothing predicts {target} better than chance."
    if _LEAK in codes:
        return f"Check for a leak before you use this: the columns give {target} away."
    if codes & set(DEPENDENT_ROWS):
        return f"These scores for {target} may be far too high: the rows may not be independent."
    if skill(record.best.score, record.chance) < _WEAK:
        return f"Even the best prediction of {target} is weak."
    if _is_uncertain(record, choice):
        return f"{target} can be predicted, but the best way to do it is a toss-up."
    if choice.method == ALL_FEATURES:
        return (
            f"Keep all {plural(columns, 'column')}: each reduction tried predicts {target} worse."
        )
    unit = "column" if choice.selects else "dimension"
    verb = "is" if choice.k == 1 else "are"
    where = " in a sample of the rows" * bool(codes & set(_SAMPLED))
    return f"{choice.k:,} of {plural(columns, unit)} {verb} enough to predict {target}{where}."


def _standing(record: Comparison) -> list[str]:
    choice, metric = record.recommended, record.metric
    best, whole, chance = (
        record.score_text(one.score) for one in (record.best, record.baseline, record.chance)
    )
    when = " on later rows" * record.in_time
    if choice is None:
        against = f" against {chance} by chance, a gap that luck can explain"
        against += ", or a trend that they share" * record.in_time
        against = against if record.best.score > 0 else ", no better than knowing the average"
        found = [note.message for note in record.notes if note.code == "time-detected"]
        unasked = [f"{message} If it is no series, give --time none." for message in found]
        return [
            f"The best {metric}{when} is {best}{against}.",
            *unasked,
            "No reduction is recommended.",
        ]
    top = "the best" if choice.score >= record.best.score else f"against {best} for the best"
    standing = (
        f"{capitalised(metric)}{when} is {_with_error(record, choice)}, {top} of any reduction "
        "and model tried."
    )
    if choice.method == ALL_FEATURES:
        how, standing = choice.describe(), f"{standing} Chance gives {chance}."
    else:
        size = plural(choice.k, "column" if choice.selects else "dimension")
        kept = f" ({_names(choice.columns)})" if choice.selects else ""
        how = f"{choice.title_in_prose} to {size}{kept}, followed by {choice.model_title}"
        standing += f" All columns give {whole}, and chance {chance}."
    if any(note.code not in _SAMPLED for note in doubts(record)):
        return [f"As the table stands, the choice is {how}.", standing]
    return [f"Use {how}.", standing, *_toss_ups(record, choice), *_own_columns(record, choice)]


def _toss_ups(record: Comparison, choice: Candidate) -> list[str]:
    sentences = []
    if _is_uncertain(record, choice):
        sentences.append("With an error this wide, another split of the rows may choose otherwise.")
    if not has_settled_columns(choice):
        loose = [name for name, share in choice.shares.items() if share <= 0.5]
        sentences.append(f"The columns are a toss-up: most folds did without {_names(loose)}.")
    rivals = [
        one
        for one in record.candidates
        if one.k == choice.k
        and one.method != choice.method
        and one.beats_chance
        and one.score >= choice.score - choice.score_se / 2
        and not (one.selects and _usual_picks(one) == _usual_picks(choice))
    ]
    if rivals and not sentences:
        rival = max(rivals, key=lambda one: one.score)
        sentences.append(
            f"It is a toss-up with {rival.title_in_prose}, at {record.score_text(rival.score)}."
        )
    return sentences


def _own_columns(record: Comparison, choice: Candidate) -> list[str]:
    """Beside a choice that blends columns, the smallest selection as good, or else the best."""
    selections = [one for one in record.candidates if one.selects and one.beats_chance]
    if choice.selects or choice.method == ALL_FEATURES or not selections:
        return []
    enough = choice.score - choice.score_sd / record.folds**0.5
    enough = min(enough, max(one.score for one in selections))
    best = min(
        (one for one in selections if one.score >= enough), key=lambda one: (one.k, -one.score)
    )
    how = f"{best.title_in_prose} of {best.k:,}"
    return [f"To keep your own columns unblended, {how} scores {record.score_text(best.score)}."]


def _pick(record: Comparison) -> list[str]:
    sentences = [note.message for note in record.notes if note.code == "model-not-saved"]
    if (saved := record.saved) is None or saved is record.recommended:
        return sentences
    luck = "" if saved.beats_chance else ", no better than chance"
    score = _with_error(record, saved)
    return [f"The model is your pick, {saved.describe()}, which scores {score}{luck}.", *sentences]


def _is_uncertain(record: Comparison, choice: Candidate) -> bool:
    return choice.score_se > _WIDE_ERROR * (1 - max(record.chance.score, 0))


def _usual_picks(candidate: Candidate) -> set[str]:
    return {feature.name for feature in candidate.picked[: candidate.k]}


def _with_error(record: Comparison, candidate: Candidate) -> str:
    score, error = candidate.score, candidate.score_se
    if record.task == "classify":
        return f"{record.score_text(score)} ± {error:.1%}"
    digits = 2 if error >= 0.01 else 3
    return f"{score:z.{digits}f} ± {error:.{digits}f}".replace("-", "−")


def _names(columns: list[str]) -> str:
    return listed([shorten(name, 40) for name in columns], _NAMED_COLUMNS)
