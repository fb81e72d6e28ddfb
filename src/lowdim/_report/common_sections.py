"""The sections that close every report: the data, and what lowdim decided."""

from collections.abc import Iterator

from lowdim._core.wording import percent, plural
from lowdim._report.blocks import Block, Chart, Listing, Section, Verbatim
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
        f"These figures describe {plural(rows, 'row')} and {plural(features, 'column')} of "
        f"numbers, with {gaps}."
    )
    return Section("data", "The data", [summary], blocks)


def decisions_section(record: Record) -> Section:
    notes = [[note.message, note.option or ""] for note in record.notes]
    blocks: list[Block] = [Verbatim("Repeat this run", "", [record.command])]
    if not notes:
        return Section("decisions", "What lowdim decided", ["It had no choices to make."], blocks)
    blocks.insert(0, Listing("", "", ["Decision", "To change it"], notes, wide=True))
    introduction = "Every choice that was made automatically, and the option that overrides it."
    return Section("decisions", "What lowdim decided", [introduction], blocks)


def _column_charts(record: Record) -> Iterator[Chart]:
    if names := _data.histogram_names(record):
        spec = _data.histograms([named_column(record, name) for name in names])
        some = "The leading columns. " * (len(names) < len(record.table.features))
        yield Chart("histograms", spec, f"{some}Taller bars hold more rows.", wide=True)
    leading = [named_column(record, n) for n in record.leading_features[: _data.PAIRED_FEATURES]]
    if len(leading) > 1:
        spec = _data.pairs(record.table, leading, target_column(record))
        yield Chart("pairs", spec, "The columns that shape the result most.", wide=True)
