"""The answer, in a few plain sentences."""

from lowdim._core.comparison import Candidate, Comparison, Equation
from lowdim._core.findings import GroupTest, ParallelAnalysis
from lowdim._core.reduction import Reduction
from lowdim._core.wording import listed, plural
from lowdim._workflow.methods import SELECTORS
from lowdim.plot._comparison import featured, score_text
from lowdim.plot._drivers import followed_columns
from lowdim.plot._text import capitalised, number, percent, proper_name, shorten

# Below this share of neighbours kept, nearness on the map is a weak guide.
_WEAK_RECALL = 0.25
# Below this share of rows apart from the largest group, only some groups have been shown real.
_FEW_APART = 0.2


def headline(record: Reduction | Comparison) -> list[str]:
    """The main finding first, then what qualifies it."""
    if isinstance(record, Comparison):
        return [_recommendation(record), *_standing(record)]
    noise = record.noise_test and noise_verdict(record.noise_test)
    sentences = [
        _outcome(record),
        _strongest_tie(record),
        _drivers(record),
        noise,
        _neighbours(record),
        _unusual_rows(record),
    ]
    return [sentence for sentence in sentences if sentence]


def noise_verdict(test: ParallelAnalysis | GroupTest) -> str:
    if isinstance(test, GroupTest):
        if test.real and test.separation < _FEW_APART:
            # A sample hides narrow gaps, so this says nothing against the other groups.
            return (
                "Some groups are real, with clearer gaps than in noise; "
                "others lie too close together for the test to tell."
            )
        if test.real:
            return (
                "The groups in the map are real: the gaps between them are clearer than in noise."
            )
        return "Do not trust groups in this map: its gaps are no clearer than noise can make."
    if test.real_components == 0:
        return "No component stands above noise: shuffled columns would look much the same."
    verb = "stands" if test.real_components == 1 else "stand"
    return f"{plural(test.real_components, 'component')} {verb} above noise."


def equation_text(equation: Equation, most_terms: int) -> str:
    terms = [
        f"{'−' if weight < 0 else '+'} {number(abs(weight))} × {name}"
        for name, weight in equation.coefficients.items()
    ]
    if len(terms) > most_terms:
        terms[most_terms:] = [f"… ({plural(len(terms) - most_terms, 'more term')} in summary.json)"]
    return " ".join([equation.outcome, "=", number(equation.intercept), *terms])


def _outcome(record: Reduction) -> str:
    kept, columns = len(record.reduced_names), len(record.prepared_names)
    if record.selection:
        names = listed([shorten(one.name, 30) for one in record.selection.verdicts if one.kept], 3)
        return (
            f"{kept:,} of {plural(columns, 'column')} {'is' if kept == 1 else 'are'} kept: {names}."
        )
    if record.components:
        share = percent(record.scores["variance_kept"])
        verb = "keeps" if kept == 1 else "keep"
        return f"{kept:,} of {plural(columns, 'dimension')} {verb} {share} of the variance."
    return (
        f"{proper_name(record.method)} maps {plural(record.total_rows, 'row')} from "
        f"{plural(columns, 'column')} to {plural(kept, 'dimension')}."
    )


def _strongest_tie(record: Reduction) -> str | None:
    selection, target = record.selection, record.table.target_name
    if selection is None or target is None or (best := selection.verdicts[0]).score is None:
        return None
    names = f"{shorten(best.name, 40)} follows {shorten(target, 40)}"
    return f"{names} most closely ({selection.measure} {number(best.score, 3)})."


def _drivers(record: Reduction) -> str | None:
    names = [shorten(name, 40) for name in followed_columns(record)][:3]
    return f"The map follows {listed(names)} most closely." if names else None


def _neighbours(record: Reduction) -> str:
    recall, count = record.quality.scores["knn_recall"], record.quality.n_neighbors
    kept = f"a row keeps {percent(recall)} of its {plural(count, 'nearest neighbour')}"
    if recall < _WEAK_RECALL:
        return f"Fine detail is lost: on average {kept}."
    return f"On average {kept}."


def _unusual_rows(record: Reduction) -> str | None:
    if record.components is None:
        return None
    count, examined = record.components.outlier_count, record.table.X.shape[0]
    among = f" in a sample of {examined:,}" if examined < record.total_rows else ""
    rows = plural(count, "row") if count else "No row"
    return f"{rows}{among} {'are' if count > 1 else 'is'} unusual."


def _recommendation(record: Comparison) -> str:
    choice, columns = record.recommended, record.baseline.k
    target = shorten(record.table.target_name or "the target", 40)
    if choice is None:
        return f"Nothing predicts {target} better than chance."
    if choice.method == "all":
        return f"Keep all {plural(columns, 'column')}: every reduction predicts {target} worse."
    unit = "column" if choice.method in SELECTORS else "dimension"
    verb = "is" if choice.k == 1 else "are"
    return f"{choice.k:,} of {plural(columns, unit)} {verb} enough to predict {target}."


def _standing(record: Comparison) -> list[str]:
    choice, metric = featured(record), record.metric
    own, whole, chance = (
        score_text(record, candidate.score)
        for candidate in (choice, record.baseline, record.chance)
    )
    if record.recommended is None:
        return [
            f"The best {metric} is {own} against {chance} by chance, a gap that luck can explain.",
            "No reduction is recommended.",
        ]
    if choice.method == "all":
        return [f"{capitalised(metric)} is {own} with all columns, against {chance} by chance."]
    return [
        f"Use {proper_name(choice.method)}, followed by {proper_name(choice.model)}.",
        f"{capitalised(metric)} is {own}, against {whole} with all columns and {chance} by chance.",
        *_own_columns(record, choice),
    ]


def _own_columns(record: Comparison, choice: Candidate) -> list[str]:
    """Beside a choice that blends columns, the smallest selection as good, or else the best."""
    selections = [one for one in record.candidates if one.method in SELECTORS]
    if choice.method in SELECTORS or not selections:
        return []
    enough = choice.score - choice.score_sd / record.folds**0.5
    enough = min(enough, max(one.score for one in selections))
    best = min(
        (one for one in selections if one.score >= enough), key=lambda one: (one.k, -one.score)
    )
    how = f"{proper_name(best.method).lower()} of {best.k:,}"
    return [f"To keep your own columns unblended, {how} scores {score_text(record, best.score)}."]
