"""A comparison as tables in the terminal."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lowdim._cli.text import printable
from lowdim._compare.record import Candidate, Comparison, Evaluation

Item = TypeVar("Item")

_MOST_LINES = 15
_MOST_CONFUSED_CLASSES = 10
_MOST_EQUATIONS = 3
_MEASURES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "f1": "F1", "jaccard": "Jaccard"}


def show_comparison(comparison: Comparison, console: Console) -> None:
    """Every candidate, then the recommended one in detail."""
    console.print(_candidates(comparison))
    choice = comparison.recommended
    if choice is None or choice.train is None or choice.test is None:
        return
    name = f"{printable(choice.method)} at k = {choice.k:,} with {choice.model}"
    console.print(_measures(f"* Recommended: {name}", choice.train, choice.test))
    if choice.test.per_class:
        console.print(_classes(choice.test))
    if choice.test.confusion is not None and len(comparison.classes) <= _MOST_CONFUSED_CLASSES:
        console.print(_confusion(choice.test.confusion.tolist(), comparison.classes))
    if choice.picked:
        console.print(_picked(choice))
    if choice.equations and len(choice.equations) <= _MOST_EQUATIONS:
        title = "Equation" if comparison.task == "regress" else "Hyperplane of the linear kernel"
        console.print(Text(f"{title}, fitted on all rows", "bold"))
        for equation in choice.equations:
            console.print(_text(f"  {equation.text(_MOST_LINES)}"), soft_wrap=True)


def _candidates(comparison: Comparison) -> Table:
    """A line for each method and size, with its models side by side."""
    lines: dict[tuple[str, int], dict[str, Candidate]] = {}
    for candidate in [comparison.baseline, *comparison.candidates]:
        lines.setdefault((candidate.method, candidate.k), {})[candidate.model] = candidate
    models = sorted({model for line in lines.values() for model in line})
    title = f"Held-out {comparison.metric} ± its deviation over {comparison.folds} folds"
    table = _table(title, ["method", "k", *models, "seconds"])
    table.add_row("chance", "", *[_score(comparison.chance, comparison)] * len(models))
    for (method, k), line in lines.items():
        scores = [_score(line[model], comparison) if model in line else "" for model in models]
        seconds = max(candidate.seconds for candidate in line.values())
        table.add_row(_text(method), f"{k:,}", *scores, f"{seconds:.2f}")
    return table


def _score(candidate: Candidate, comparison: Comparison) -> Text:
    score = f"{candidate.score:z.3f} ± {candidate.score_sd:z.3f}"
    return Text(f"* {score}", "bold green") if candidate is comparison.recommended else Text(score)


def _measures(title: str, train: Evaluation, test: Evaluation) -> Table:
    table = _table(title, ["measure", "training rows", "held-out rows"])
    for name in test.scores:
        table.add_row(_measure(name), *(f"{side.scores[name]:#.4g}" for side in (train, test)))
    return table


def _classes(test: Evaluation) -> Table:
    names = ["precision", "recall", "f1", "jaccard"]
    table = _table("Held-out rows by class", ["class", *map(_measure, names), "rows"])
    for label, scores in _first_lines(table, list(test.per_class.items())):
        cells = [f"{scores[name]:z.3f}" for name in names]
        table.add_row(_text(label), *cells, f"{scores['support']:,}")
    return table


def _confusion(counts: list[list[int]], classes: list[str]) -> Table:
    table = _table("True class down, predicted across", ["", *classes])
    for label, line in zip(classes, counts, strict=True):
        table.add_row(_text(label), *map(str, line))
    return table


def _picked(choice: Candidate) -> Table:
    table = _table("Features that the folds picked", ["feature", "folds"])
    table.add_column("could be replaced by", overflow="fold")
    for feature in _first_lines(table, choice.picked):
        substitutes = ", ".join(feature.substitutes)
        table.add_row(_text(feature.name), f"{feature.share:.0%}", _text(substitutes))
    return table


def _table(title: str, headers: Iterable[str]) -> Table:
    table = Table(title=Text(title, "bold"), title_justify="left", box=box.SIMPLE_HEAD)
    table.min_width = len(title)
    for position, header in enumerate(headers):
        table.add_column(_text(header), justify="right" if position else "left", overflow="fold")
    return table


def _first_lines(table: Table, items: Sequence[Item]) -> Sequence[Item]:
    if len(items) > _MOST_LINES:
        table.caption = f"and {len(items) - _MOST_LINES:,} more in summary.json"
    return items[:_MOST_LINES]


def _measure(name: str) -> str:
    return _MEASURES.get(name, name.replace("_", " "))


def _text(text: str) -> Text:
    return Text(printable(text))
