import tracemalloc

import numpy as np
import polars as pl
import pytest
from frames import assert_frame_close

import lowdim
from lowdim._cli.app import run
from lowdim._tables.pieces import passes
from lowdim._workflow import plan


def with_gaps(frame, columns, share):
    rng = np.random.default_rng(1)
    gaps = {name: pl.Series(rng.random(len(frame)) < share) for name in columns}
    return frame.with_columns(pl.when(~gaps[name]).then(name).alias(name) for name in columns)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-k 3 --whiten --scale minmax",
        "-k 3 --scale log",
        "-k 8 --encode",
        "-m svd",
        "-m lda --target kind",
        "-m corr --target kind -k 3",
        "-m corr --target amount -k 3",
        "-m corr --max-collinearity 0.5",
    ],
)
def test_streaming_gives_the_in_memory_result(frame, save_parts, reduce, large, options):
    source = save_parts(frame)
    expected, in_memory = reduce("memory", source, *options.split())
    large()
    rows, streamed = reduce("stream", source, *options.split())
    assert_frame_close(rows, expected)
    assert "streamed" in streamed["codes"] and "streamed" not in in_memory["codes"]
    assert streamed["input"]["rows"] == len(frame)
    assert streamed["parameters"] == in_memory["parameters"]


@pytest.mark.parametrize("impute", ["median", "mean", "knn"])
def test_missing_cells_and_targets_are_handled_as_in_memory(
    frame, save_parts, reduce, large, impute
):
    tied = frame.with_columns(pl.col("weight") // 10)
    source = save_parts(with_gaps(tied, ["height", "weight", "price", "kind"], 0.03))
    options = ["-m", "lda", "--target", "kind", "--impute", impute]
    expected, in_memory = reduce("memory", source, *options)
    large()
    rows, streamed = reduce("stream", source, *options)
    assert_frame_close(rows, expected)
    assert streamed["input"]["missing_cells"] == in_memory["input"]["missing_cells"] > 0
    for note in in_memory["notes"]:
        assert note in streamed["notes"] or note["code"] not in (
            "missing-targets",
            "filled-missing",
        )


def test_a_median_is_exact_even_where_the_sample_misses_it(
    frame, save_parts, reduce, large, monkeypatch
):
    monkeypatch.setattr("lowdim._workflow.medians._REACH", 0)
    source = save_parts(with_gaps(with_gaps(frame, ["height", "speed"], 0.3), ["depth"], 0.998))
    expected, _ = reduce("memory", source, "--impute", "median", "-k", "7")
    large()
    assert_frame_close(reduce("stream", source, "--impute", "median", "-k", "7")[0], expected)


@pytest.mark.parametrize("form", ["csv", "glob", "npy"])
def test_other_inputs_stream_too(frame, save_parts, reduce, large, tmp_path, form):
    if form == "npy":
        source = tmp_path / "rows.npy"
        np.save(source, frame.select(pl.selectors.numeric()).to_numpy())
    else:
        source = save_parts(frame, "csv") if form == "csv" else save_parts(frame) / "*.parquet"
    expected, _ = reduce("memory", source)
    large()
    rows, summary = reduce("stream", source)
    assert_frame_close(rows, expected)
    assert "streamed" in summary["codes"]


def test_the_library_streams_and_its_report_shows_the_sample(frame, save_parts, large, tmp_path):
    source = save_parts(frame)
    expected = lowdim.reduce(source, k=2).reduced
    large()
    result = lowdim.reduce(source, k=2)
    result.write(tmp_path / "out")
    assert_frame_close(result.reduced, expected)
    assert_frame_close(pl.read_csv(tmp_path / "out" / "reduced.csv"), expected)
    assert "3,000" in (tmp_path / "out" / "report.html").read_text()


def test_a_note_names_a_row_by_its_place_in_the_input(
    frame, save_parts, reduce, large, monkeypatch
):
    numbers = frame.select(pl.selectors.numeric())
    large()
    source = save_parts(numbers)
    row = reduce("first", source)[1]["rows"]["positions"][-1]
    numbers[row, "height"] = 1e12
    save_parts(numbers)
    notes = reduce("second", source, "--scale", "none")[1]["notes"]
    assert any(f"row {row + 1}," in note["message"] for note in notes)


@pytest.mark.parametrize(
    "format, options",
    [
        ("csv", "-k 3 --encode"),
        ("parquet", "-m chi2 --target kind -k 2"),
        ("npy", "--target amount"),
    ],
)
def test_apply_streams_any_model(
    frame, save_parts, reduce, large, tmp_path, capsys, format, options
):
    source, output = save_parts(frame), tmp_path / f"applied.{format}"
    expected, summary = reduce("model", source, *options.split())
    large()
    assert run(["apply", str(tmp_path / "model/model.lowdim"), str(source), "-o", str(output)]) == 0
    assert "in blocks" in capsys.readouterr().err
    if format == "npy":
        np.testing.assert_allclose(np.load(output), expected[summary["columns"]].to_numpy())
    else:
        assert_frame_close(getattr(pl, f"read_{format}")(output), expected)


@pytest.mark.parametrize(("method", "more"), [("tsne", ["--max-iter", "300"]), ("umap", [])])
def test_a_map_beyond_memory_fits_a_sample_and_places_the_rest(
    frame, save_parts, reduce, monkeypatch, method, more
):
    monkeypatch.setattr(plan, "memory_limit", lambda: 0)
    monkeypatch.setattr(plan, "_FEWEST_SAMPLE_ROWS", 300)
    options = ["-m", method, "--target", "kind", *more]
    rows, summary = reduce("map", save_parts(frame[::3]), *options)
    assert "fitted-on-sample" in summary["codes"]
    assert rows["id"].equals(frame["id"][::3])
    points, kinds = rows[f"{method}1", f"{method}2"].to_numpy(), rows["kind"].to_numpy()
    sampled = np.array(summary["rows"]["positions"])
    placed = np.setdiff1d(np.arange(len(rows)), sampled)
    nearest = np.linalg.norm(points[placed, None] - points[sampled], axis=2).argmin(axis=1)
    assert len(placed) == 700 and np.mean(kinds[placed] == kinds[sampled][nearest]) > 0.9


@pytest.mark.parametrize("options", ["-m isomap", "-m corr --corr-method spearman", "--transpose"])
def test_work_that_will_not_fit_is_refused_with_the_cure(
    frame, save_parts, tmp_path, capsys, monkeypatch, options
):
    monkeypatch.setattr(plan, "memory_limit", lambda: 100_000)
    command = ["reduce", str(save_parts(frame)), "-o", str(tmp_path / "out"), *options.split()]
    assert run(command) == 2
    message = capsys.readouterr().err
    assert "will not fit" in message and "--sample" in message
    assert not (tmp_path / "out").exists()


def test_memory_does_not_grow_with_the_rows(tmp_path, reduce, large):
    large()
    block = pl.DataFrame(np.random.default_rng(0).normal(size=(20_000, 10)))
    peaks = []
    for count in (2, 2, 16):
        folder = tmp_path / f"input{len(peaks)}"
        folder.mkdir()
        for number in range(count):
            block.write_parquet(folder / f"{number:02}.parquet", compression="uncompressed")
        tracemalloc.start()
        reduce(f"out{len(peaks)}", folder, "-k", "2", "--jobs", "1")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # The first run also imports. The last reads 22 MB more than the second.
    assert peaks[2] - peaks[1] < 4e6


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("format", ["csv", "parquet", "npy"])
def test_an_interrupted_run_keeps_the_earlier_result(
    frame, save_parts, reduce, large, tmp_path, monkeypatch, format
):
    source = save_parts(frame)
    large()
    reduce("out", source)
    before, read_for = contents(tmp_path), passes._read_for

    def interrupt_late_in_the_last_pass(work, piece):
        if piece.first_row > 2000:
            raise KeyboardInterrupt
        return read_for(work, piece)

    monkeypatch.setattr(passes, "_read_for", interrupt_late_in_the_last_pass)
    command = ["reduce", str(source), "-k", "1", "-o", str(tmp_path / "out"), "--force"]
    with pytest.raises(KeyboardInterrupt):
        run([*command, "--format", format, "--jobs", "1"])
    assert contents(tmp_path) == before


@pytest.mark.parametrize("format", ["csv", "parquet", "npy"])
def test_a_full_disk_leaves_nothing(frame, save_parts, large, tmp_path, capsys, format):
    """A limit on the size of files makes real writes fail part way, as a full disk does."""
    resource = pytest.importorskip("resource")
    source = save_parts(frame)
    large()
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    command = ["reduce", str(source), "-k", "7", "-o", str(tmp_path / "out"), "--format", format]
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        status = run([*command, "--no-report"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2 and "too large" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_streamed_clusters_are_counted_and_numbered_over_all_rows(
    save_parts, reduce, large, monkeypatch, tmp_path
):
    sizes = np.arange(505, 495, -2)
    truth = np.repeat(np.arange(5), sizes)
    X = np.random.default_rng(0).normal(size=(len(truth), 5)) + 12 * np.eye(5)[truth]
    source = save_parts(pl.DataFrame(X))
    large()
    monkeypatch.setattr(plan, "_CLUSTER_ROWS", 0)
    rows, summary = reduce("stream", source, "--clusters", "auto")
    assert "clusters-on-sample" in summary["codes"]
    np.testing.assert_array_equal(rows["cluster"], truth + 1)
    assert [one["size"] for one in summary["clusters"]["clusters"]] == sizes.tolist()
    again = tmp_path / "again.parquet"
    assert run(["apply", str(tmp_path / "stream/model.lowdim"), str(source), "-o", str(again)]) == 0
    assert_frame_close(pl.read_parquet(again), rows)
