"""The sections that close every report: the data, and what lowdim decided."""

import shlex
from collections.abc import Iterator

from lowdim._core.wording import listed, percent, plural, some_of
from lowdim._report.blocks import Block, Chart, Line, Listing, Section, Verbatim
from lowdim.plot import _data, _images
from lowdim.plot._columns import Record, named_column, target_column


def data_section(record: Record) -> Section:
    table, target = record.table, target_column(record)
    rows, features = table.X.shape
    missing = int(_data.missing_counts(table).sum())
    blocks: list[Block] = []
    if target and target.levels:
        caption = f"The classes of {target.name}."
        blocks.append(Chart("class_counts", _data.class_counts(target, target.levels), caption))
    if missing:
        caption = "Counted before lowdim filled them."
        blocks.append(Chart("missing_cells", _data.missing_cells(table), caption))
    encoded = record.preparation.categories
    if reasons := [(name, why) for name, why in table.ignored.items() if name not in encoded]:
        blocks.append(Listing("Columns left out", "", ["Column", "Reason"], reasons))
    if table.image_shape:
        spec = _images.sample_images(record, table.image_shape)
        blocks.append(Chart("sample_images", spec, "Drawn at random."))
    else:
        blocks += _column_charts(record)
    gaps = "no missing cells"
    if missing:
        gaps = f"{plural(missing, 'missing cell')} ({percent(missing / (rows * features))})"
    summary = (
        f"These figures describe {some_of(rows, record.input_rows, 'row')} and "
        f"{plural(features, 'column')} of numbers, with {gaps}."
    )
    if encoded:
        summary += f" The result also uses {listed(encoded)}, encoded as numbers."
    return Section("data", "The data", [summary], blocks)


def decisions_section(record: Record) -> Section:
    notes = [[note.message, note.option or ""] for note in record.notes]
    blocks: list[Block] = [_repetition(record.command)]
    if not notes:
        return Section("decisions", "What lowdim decided", ["It had no choices to make."], blocks)
    blocks.insert(0, Listing("", "", ["Decision", "To change it"], notes, wide=True))
    introduction = "The choices that lowdim made for you, and the option that overrides each."
    return Section("decisions", "What lowdim decided", [introduction], blocks)


def rows_drawn(record: Record, most: int) -> str:
    """The caption of a scatter plot of at most so many rows."""
    shown = min(most, record.table.X.shape[0])
    if shown == record.input_rows:
        return "One point for each row."
    return f"One point for each of {shown:,} of the {record.input_rows:,} rows."


def rows_used(record: Record, count: int) -> str:
    return f"{'a sample of' if count < record.input_rows else 'all'} {count:,} rows"


def _repetition(command: str) -> Verbatim:
    if not command.startswith("lowdim "):
        return Verbatim("Repeat this run", "", [Line(command)])
    words = shlex.split(command)
    if "--force" not in words:
        words.insert(words.index("--") if "--" in words else len(words), "--force")
    caption = "From the same folder. It replaces this result; give another -o to keep both."
    return Verbatim("Repeat this run", caption, [Line(shlex.join(words))])


def _column_charts(record: Record) -> Iterator[Chart]:
    if names := _data.histogram_names(record):
        spec = _data.histograms([named_column(record, name) for name in names])
        features = record.table.features
        shown = len(set(names) & set(features))
        some = f"The leading {shown} of {len(features):,} columns. " * (shown < len(features))
        yield Chart("histograms", spec, f"{some}Taller bars hold more rows.", wide=True)
    leading = [named_column(record, n) for n in record.leading_features[: _data.PAIRED_FEATURES]]
    if len(leading) > 1:
        spec = _data.pairs(record.table, leading, target_column(record))
        points = rows_drawn(record, _data.paired_rows(len(leading)))
        yield Chart("pairs", spec, f"The columns that shape the result most. {points}", wide=True)
