"""A comparison in the terminal: each method's leader, then the saved candidate."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lowdim._cli.text import printable
from lowdim._compare.record import Candidate, Comparison
from lowdim._compare.verdict import equation_standing, has_settled_columns, is_assured
from lowdim._core.wording import capitalised, number, percent, plural

_MOST_COLUMNS = 30
_MOST_TERMS = 15
_MOST_EQUATIONS = 3
_MEASURES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "f1": "F1", "jaccard": "Jaccard"}


def show_comparison(record: Comparison, console: Console) -> None:
    console.print(_leaders(record))
    if (choice := record.saved) is None or choice.test is None:
        return
    text = number if record.task == "regress" else lambda score: percent(score, 1)
    scores = ", ".join(
        f"{_MEASURES.get(name, name.replace('_', ' '))} {text(score)}"
        for name, score in choice.test.scores.items()
    )
    console.print(_text(f"* {capitalised(choice.describe())}", "bold"))
    console.print(_text(f"  On held-out rows: {scores}."), soft_wrap=not console.is_terminal)
    if choice.columns:
        console.print()
        console.print(_columns(record, choice))
    # An equation that is cut short would not give the error beside it.
    fits = all(len(equation.coefficients) <= _MOST_TERMS for equation in choice.equations)
    if 0 < len(choice.equations) <= _MOST_EQUATIONS and fits and has_settled_columns(choice):
        console.print(Text("The equation, fitted on all rows", "bold"))
        for equation in choice.equations:
            console.print(_text(f"  {equation.text(_MOST_TERMS, choice.digits)}"), soft_wrap=True)
        console.print(_text(f"  {equation_standing(record, choice)}"), soft_wrap=True)


def _leaders(record: Comparison) -> Table:
    ranked = sorted([record.baseline, *record.candidates], key=lambda one: (one.score, -one.k))
    leaders = {one.method: one for one in ranked}.values()
    shown = {*leaders, *filter(None, [record.recommended, record.saved])}
    table = _table(f"Held-out {record.metric} ± its standard error, of each method's best")
    for header in ("method", "k", "model", "score"):
        table.add_column(header, justify="right" if header in ("k", "score") else "left")
    for one in sorted(shown, key=lambda one: (-one.score, one.k, one.method)):
        score = f"{one.score:z.3f} ± {one.score_se:.3f}"
        cell = Text(f"* {score}", "bold green") if one is record.saved else Text(score)
        is_passed_over = one is record.recommended and one is not record.saved
        table.add_row(
            _text(one.method + " (recommended)" * is_passed_over),
            f"{one.k:,}",
            _text(one.model),
            cell,
        )
    table.add_row("chance", "", "", f"{record.chance.score:z.3f}{'':8}")
    table.caption = f"All {plural(len(record.candidates), 'candidate')} are in summary.json."
    return table


def _columns(record: Comparison, choice: Candidate) -> Table:
    substitutes = {feature.name: feature.substitutes for feature in choice.picked}
    table = _table("The columns that it keeps")
    for header in ("column", "picked in", "could be replaced by"):
        table.add_column(header, overflow="fold", no_wrap=header != "could be replaced by")
    for name, share in list(choice.shares.items())[:_MOST_COLUMNS]:
        safe = ", a safe choice" if name in choice.safe and is_assured(record) else ""
        folds = f"{round(share * record.folds)} of {record.folds} folds{safe}"
        table.add_row(_text(name), folds, _text(", ".join(substitutes.get(name, []))))
    if len(choice.columns) > _MOST_COLUMNS:
        table.caption = f"and {len(choice.columns) - _MOST_COLUMNS:,} more in summary.json"
    return table


def _table(title: str) -> Table:
    return Table(
        title=Text(title, "bold"),
        title_justify="left",
        caption_justify="left",
        box=box.SIMPLE_HEAD,
        min_width=len(title),
    )


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
