"""Input in pieces gives the in-memory run's rows, classes, ids and notes, or the same refusal."""

import numpy as np
import polars as pl
import pytest
from frames import assert_frame_close
from messy import write_messy

import lowdim
from lowdim._core.stages import Run
from lowdim._tables.pieces import spans
from lowdim._workflow import plan
from lowdim._workflow.apply import apply_source
from lowdim._workflow.options import ApplyOptions

# Keeping every column, `corr` writes the cells as they were read.
METHODS = [{"k": 2}, {"method": "corr", "max_collinearity": 1.0}, {"method": "lda"}]


def reduced(source, **options):
    result = lowdim.reduce(source, **options)
    return result.reduced, result.notes, result.model


def applied(model, source):
    frames, fitted = [], model._fitted
    options = ApplyOptions(fitted.reading.read_options(source, {}))
    notes = apply_source(fitted, source, options, frames, Run()).notes
    return pl.concat(frames), notes, model


def both_ways(call, cells):
    """What `call` gives in memory, once it is found to give the same in pieces of `cells`."""

    def in_pieces():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(spans, "PIECE_CELLS", cells)
            patch.setattr(plan, "_LARGE_CELLS", 0)
            patch.setattr(plan, "_REPORT_ROWS", 0)
            patch.setattr(plan, "read_table", None)
            return call()

    try:
        whole = call()
    except lowdim.InputError as refusal:
        with pytest.raises(lowdim.InputError) as streamed:
            in_pieces()
        assert str(streamed.value) == str(refusal), (streamed.value, refusal)
        raise
    rows, notes, _ = in_pieces()
    precision = 1e-3 if pl.Float32 in rows.dtypes else 1e-7
    assert_frame_close(rows, whole[0], precision)
    notes = [note for note in notes if note.code != "streamed"]
    assert notes == list(whole[1]), set(notes) ^ set(whole[1])
    return whole


def is_answered(folder, seed):
    """Every third table has more rows than the sample, so that its fit comes from moments."""
    rng = np.random.default_rng([seed, 1])
    most_rows = 4400 if seed % 3 == 0 else 200
    messy = write_messy(folder / "first", seed, most_rows)
    options = METHODS[rng.integers(3 if "target" in messy.options else 2)] | messy.options
    options |= {"encode": bool(rng.random() < 0.4)}
    cells = int(most_rows * rng.uniform(0.8, 2))
    try:
        model = both_ways(lambda: reduced(messy.source, **options), cells)[2]
        batch = write_messy(folder / "next", seed, batch=1)
        both_ways(lambda: applied(model, batch.source), int(rng.integers(150, 400)))
    except lowdim.InputError:
        return False
    return True


def test_messy_tables_cut_at_random(tmp_path):
    answered = [is_answered(tmp_path / f"seed{seed}", seed) for seed in range(9)]
    assert np.mean(answered) > 0.5


def test_labels_from_another_file_are_learnt_from(frame, save_parts):
    source, labels = save_parts(frame.drop("kind")), frame["kind"].to_numpy()
    rows = both_ways(lambda: reduced(source, method="lda", labels=labels), 10**6)[0]
    assert rows.columns == ["id", "label", "lda1", "lda2"]


def test_a_late_doubtful_number_is_read_as_in_training(tmp_path):
    lines = (f"{n % 7};{n % 5};{'1.230' if n == 150 else 2 * n}\n" for n in range(200))
    (source := tmp_path / "t.csv").write_text("a;b;sales\n" + "".join(lines))
    model = lowdim.reduce(source, decimal=",", **METHODS[1]).model
    rows, notes, _ = both_ways(lambda: applied(model, source), 150)
    assert rows["sales"][150] == 1230 and notes[0].code == "read-as-in-training"
