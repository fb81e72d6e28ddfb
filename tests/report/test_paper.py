"""Figures as files: their size, their text, their labels, and their place in the output folder."""

import io
import json
import sys
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib import style
from PIL import Image
from sklearn.decomposition import PCA

import lowdim
from lowdim._cli.app import run
from lowdim._paper import files
from lowdim._paper.charts import charts, maps
from lowdim._paper.render import render
from lowdim._paper.style import SETTINGS
from lowdim.plot._comparison import confusion_matrix

pytestmark = pytest.mark.usefixtures("for_print")


@pytest.fixture
def for_print():
    with style.context(["default", SETTINGS]):
        yield


@pytest.fixture
def map_alone(monkeypatch):
    """Each chart takes a fifth of a second."""
    monkeypatch.setattr(files, "charts", maps)


def named(blobs, names):
    frame = blobs.with_columns(kind=pl.Series(np.repeat(names, 40)))
    return lowdim.reduce(frame, k=2, target="kind", id="id")


def map_of(result, places, classes):
    """The map of a result, with other rows in it."""
    record = result._record
    table = replace(record.table, other_columns=pl.DataFrame({"kind": classes}), id_name=None)
    return render(maps(replace(record, table=table, reduced=places))["map"])


def test_a_command_writes_lists_and_replaces_its_figures(tmp_path, blobs, capsys):
    blobs.write_csv(tmp_path / "in.csv")
    out = tmp_path / "out"
    command = [str(tmp_path / "in.csv"), "--target", "kind", "-o", str(out), "--no-report"]
    assert run(["reduce", *command, "-m", "lda", "--figures", "png"]) == 0
    assert "figure-*.png" in capsys.readouterr().out
    listed = json.loads((out / "summary.json").read_text())["files"]
    assert {"figure-map.png", "figure-drivers.png"} < set(listed)
    assert sorted(listed) == sorted(path.name for path in out.iterdir())
    with Image.open(out / "figure-map.png") as image:
        assert image.info["dpi"] == pytest.approx((600, 600), abs=0.1)
        assert image.width / 600 * 25.4 == pytest.approx(85, abs=0.1)

    (out / "figure-mine.png").write_text("mine")
    assert run(["reduce", *command, "--force"]) == 0
    assert [path.name for path in out.glob("figure*")] == ["figure-mine.png"]


def test_what_cannot_be_written_is_refused_before_any_work(tmp_path, monkeypatch, capsys, pca):
    command = ["compare", "absent.csv", "--figures", "pdf", "-o", str(tmp_path)]
    (tmp_path / "figure-map.pdf").write_text("mine")
    assert run(command) == 2
    assert "figure-map.pdf already exists" in capsys.readouterr().err
    with pytest.raises(lowdim.InputError, match="Choose pdf, svg, png"):
        pca.write(tmp_path, figures="eps")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert run(command) == 2
    assert 'pip install ".[figures]"' in capsys.readouterr().err


@pytest.mark.parametrize("format", ["pdf", "svg"])
def test_the_same_result_gives_the_same_bytes(tmp_path, comparison, map_alone, format):
    comparison.write(tmp_path / "a", report=False, figures=format)
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight"}):
        comparison.write(tmp_path / "b", report=False, figures=format)
    first, second = ((tmp_path / name / f"figure-map.{format}").read_bytes() for name in "ab")
    assert first == second
    if format == "pdf":
        assert b"/CIDFontType2" in first and b"/Type3" not in first and b"Date" not in first


def test_a_models_name_makes_a_plain_file_name(blobs):
    found = lowdim.compare(blobs, target="kind", methods=["pca"], k=1, models={"k/NN 1": "knn"})
    assert "search_curve_k_NN_1" in charts(found._record)


def test_a_users_text_stays_text(tmp_path, blobs, map_alone):
    names = [r"$\frac{a$ & $b$", "_<b>x</b>&amp;", "細胞\x01"]
    result = named(blobs, names)
    result.write(tmp_path, report=False, figures="svg")
    texts = ElementTree.parse(tmp_path / "figure-map.svg").iterfind(".//{*}text")
    shown = [text.text for text in texts]
    # Once on the map, and once in the legend.
    assert [shown.count(name.replace("\x01", "\ufffd")) for name in names] == [2, 2, 2]

    with pytest.warns(lowdim.LowdimWarning, match="fonts lack 細 and 胞"):
        result.write(tmp_path, report=False, figures="pdf", force=True)
    notes = json.loads((tmp_path / "summary.json").read_text())["notes"]
    assert notes[-1]["code"] == "missing-glyphs"


def test_labels_cover_no_dot_nor_each_other_and_point_at_their_class(pca):
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(16), np.resize([200, 4, 30], 16))
    places = np.column_stack([codes % 4, codes // 4]) + rng.normal(0, 0.08, (len(codes), 2))
    figure = map_of(pca, places, [f"type {code}" for code in codes])
    axes = figure.axes[0]
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == 16
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert not any(box.count_contains(axes.transData.transform(places)) for box in boxes)

    dots, legend = axes.collections[0], figure.legends[0]
    keys = dict(zip([text.get_text() for text in legend.texts], legend.legend_handles, strict=True))
    for text, leader in zip(axes.texts, axes.lines, strict=True):
        end = (axes.transAxes - axes.transData).transform(leader.get_xydata()[1])
        assert text.get_text() == f"type {round(end[0]) + 4 * round(end[1])}"
        colour = dots.get_facecolor()[np.abs(dots.get_offsets() - end).sum(axis=1).argmin()]
        np.testing.assert_allclose(keys[text.get_text()].get_markerfacecolor()[:3], colour[:3])


def test_many_mixed_rows_make_a_small_picture_that_favours_no_class(pca):
    places = np.random.default_rng(0).normal(size=(60_000, 2)) + np.array([10, 0])
    places[0] = 16, 5
    figure = map_of(pca, places, np.repeat(["a", "b"], 30_000))
    axes = figure.axes[0]
    assert not axes.texts
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert len(pdf.getvalue()) < 400_000

    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3]
    blue, orange = ((pixels == rgb).all(axis=2) for rgb in ([63, 144, 218], [255, 169, 14]))
    assert blue.sum() == pytest.approx(orange.sum(), rel=0.05)
    x, y = axes.transData.transform(places[0]).astype(int)
    assert blue[y, x]


def test_a_map_made_in_three_dimensions_is_seen_from_three_sides(blobs):
    record = lowdim.reduce(blobs, method="kpca", k=3, id="id")._record
    side = charts(record)["map_2_3"]
    np.testing.assert_array_equal(side["data"][0]["y"], record.reduced[:, 2])
    assert side["layout"]["yaxis"]["title"]["text"] == record.reduced_names[2]


def test_a_confusion_matrix_keeps_the_true_class_down():
    spec = confusion_matrix(np.array([[3, 1], [0, 6]]), ["no", "yes"])
    axes = render(spec).axes[0]
    assert {text.get_position(): text.get_text() for text in axes.texts}[1, 0] == "1\n25%"
    assert axes.yaxis_inverted() and axes.get_ylabel() == "True class"


def test_the_legend_says_how_many_components_95_percent_takes(pca, blobs):
    needed = PCA(0.95).fit(blobs.drop("id", "kind").to_numpy()).n_components_
    [legend] = render(charts(pca._record)["variance_kept"]).legends
    assert [text.get_text() for text in legend.texts] == [f"95% takes {needed}"]


def test_a_map_of_a_sample_says_so(pictures):
    title = maps(pictures._record)["map"]["layout"]["title"]
    assert title["subtitle"]["text"] == "A sample of 300 of the 1,797 rows."


def test_long_class_names_go_by_letters_as_numbers_are_the_clusters(blobs):
    named = blobs.with_columns(kind=blobs["kind"] + " of the northern uplands")
    found = maps(lowdim.reduce(named, k=2, target="kind", id="id", clusters=3)._record)
    for name, labels in (("map", "ABC"), ("cluster_map", "123")):
        texts = {note["text"] for note in found[name]["layout"]["annotations"]}
        assert texts == {f"<b>{label}</b>" for label in labels}
