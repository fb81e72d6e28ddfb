"""The report as a reader meets it, in Chromium."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from map_reader import colour_by, downloaded, screen_places
from PIL import Image
from scipy.spatial.distance import cdist

import lowdim
from lowdim._report import excerpt, neighbours

HOSTILE = ["<img src=x onerror=alert(1)>", "</script><b>x</b>", "=1+1", "%{x} &amp; $y$"]
GREYS = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 8, 8).data]"


def lasso(page, places):
    (left, top), (right, bottom) = places.min(axis=0) - 5, places.max(axis=0) + 5
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in [(right, top), (right, bottom), (left, bottom)]:
        page.mouse.move(*corner)
    page.mouse.up()


def colour_at(page, place):
    x, y = place
    shot = page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
    return np.array(Image.open(io.BytesIO(shot)).convert("RGB").getpixel((0, 0)))


def listed_rows(page):
    page.wait_for_selector(".links-to-rows")
    return page.eval_on_selector_all(".links-to-rows button", "all => all.map((one) => one.title)")


def draw_every_chart(page):
    for chart in page.locator("[data-chart]").all():
        chart.scroll_into_view_if_needed()
        chart.locator(".main-svg").first.wait_for()


def test_a_reader_can_recolour_lasso_search_and_rotate(open_report, pca, blobs):
    page = open_report(pca._record)
    places = screen_places(page)
    highest = places[blobs["marker"].arg_max()]
    red, _, blue = colour_at(page, highest)
    assert blue > red + 50
    colour_by(page, "marker")
    page.wait_for_selector("#legend .ramp")
    red, _, blue = colour_at(page, highest)
    assert red > blue + 50

    lasso(page, places[:40])
    assert page.inner_text("#detail h4") == "40 rows"
    assert page.locator(".difference .pair").first.inner_text().split() == ["marker", "higher"]
    assert pl.read_csv(downloaded(page, "#download-rows")).select(blobs.columns).equals(blobs[:40])

    page.fill("#search", "S077")
    page.wait_for_selector("#detail h4:text-is('s077')")

    page.click("#dimensions [value='3']")
    before = screen_places(page)
    lasso(page, before)
    page.evaluate("new Promise(requestAnimationFrame)")
    assert np.abs(screen_places(page) - before).max() > 20


@pytest.mark.parametrize("way", ["listed", "stretch", "copy", "compact"])
def test_a_click_lights_up_the_true_neighbours(open_report, blobs, way, monkeypatch):
    frame = blobs.with_columns(pl.selectors.numeric().abs())
    scale = "standard" if way in ("listed", "stretch") else "log"
    record = lowdim.reduce(frame, k=2, id="id", scale=scale)._record
    if way != "listed":
        record = replace(record, quality=replace(record.quality, measured_rows=np.arange(5)))
    if way == "compact":
        monkeypatch.setattr(neighbours, "COPY_BYTES", 2 * record.prepared.size)
    page = open_report(record)
    assert page.evaluate("REPORT.map.neighbours")[way.replace("compact", "copy")]

    page.mouse.click(*screen_places(page)[50])
    nearest = cdist(record.prepared[[50]], record.prepared)[0].argsort()[1:11]
    assert listed_rows(page) == frame["id"].gather(nearest).to_list()
    assert page.locator("#over .thread").count() == 10
    assert ("approximate" in page.inner_text("#map-section")) == (way == "compact")


def test_names_that_look_like_markup_or_formulas_stay_text(open_report, blobs):
    frame = blobs.with_columns(
        pl.col("kind").replace(["ash", "beech", "cedar"], HOSTILE[1:]),
        pl.col("id").replace(["s000", "s001"], ["=SUM(A1)", HOSTILE[0]]),
    ).rename(dict(zip(blobs.columns[2:], HOSTILE, strict=True)))
    page = open_report(lowdim.reduce(frame, k=2, target="kind", id="id")._record)
    assert sorted(page.locator("#legend button").all_inner_texts()) == sorted(HOSTILE[1:])
    page.mouse.move(*screen_places(page)[1])
    assert page.inner_text("#tooltip h4") == HOSTILE[0]

    page.click(f"#legend button:has-text('{HOSTILE[1]}')")
    saved = pl.read_csv(downloaded(page, "#download-rows"))
    assert saved["id"][0] == "'=SUM(A1)"
    assert saved["'=1+1"].to_list() == frame["=1+1"][:40].to_list()

    page.click("#clear")
    svg = ElementTree.fromstring(downloaded(page, "#map-section [data-format=svg]"))
    assert set(HOSTILE[1:]) <= set(svg.itertext())
    draw_every_chart(page)
    labels = page.locator("[data-chart=class_counts] .ytick").all_text_contents()
    assert sorted(labels) == sorted(HOSTILE[1:])
    assert page.locator("main img").count() == 0


@pytest.mark.parametrize("room", [excerpt.PACKED_BYTES, 2_000], ids=["cells", "thumbnails"])
def test_pictures_show_on_hover(open_report, pictures, room, monkeypatch):
    monkeypatch.setattr(excerpt, "PACKED_BYTES", room)
    page = open_report(pictures._record)
    page.mouse.move(*screen_places(page)[7])
    pixels = page.eval_on_selector("#tooltip canvas", GREYS)
    np.testing.assert_allclose(pixels[::4], pictures._record.table.X[7] * (255 / 16), atol=0.51)

    page.click("#legend button >> nth=0")
    pixels = page.locator(".pictures canvas").nth(2).evaluate(GREYS)
    X, is_zero = pictures._record.table.X, pictures._record.table.target == 0
    gaps = X[is_zero].mean(axis=0) - X[~is_zero].mean(axis=0)
    np.testing.assert_allclose(pixels[::4], 127.5 * (1 + gaps / np.abs(gaps).max()), atol=1)
    assert page.locator(".difference").count() == 0


def test_a_map_without_a_target_opens_in_the_colours_of_its_driver(open_report, kernel_map):
    page = open_report(kernel_map._record)
    assert page.inner_text("#legend h4") == "marker"
    page.locator("[data-chart=drivers]").scroll_into_view_if_needed()
    page.locator("[data-chart=drivers] .point").nth(1).click(force=True)
    page.wait_for_selector(f"#legend h4:text-is('{list(kernel_map._record.drivers.shares)[1]}')")


def test_a_figure_downloads_in_high_resolution(open_report, pictures):
    page = open_report(pictures._record)
    png = downloaded(page, ".card:has([data-chart=reconstructions]) [data-format=png]")
    assert Image.open(io.BytesIO(png)).width == 2880


def test_a_hundred_long_class_names_fit_a_phone_in_the_dark(open_report):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(300, 2)), schema=["long_" * 40, "short"])
    classes = [f"{'class_' * 20}{row % 100}" if row else None for row in range(300)]
    frame = frame.with_columns(kind=pl.Series(classes))
    page = open_report(lowdim.reduce(frame, k=1, target="kind")._record, width=360)
    page.click("#theme")
    draw_every_chart(page)
    assert len(set(page.locator("#legend button").all_inner_texts())) == 101
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    paper = page.locator("[data-chart] .main-svg").first.get_attribute("style")
    assert "rgb(25, 29, 36)" in paper


@pytest.mark.parametrize(
    ("kind", "chart", "text"),
    [("selection", "correlations", "1.00"), ("comparison", "confusion_matrix", "True class")],
)
def test_every_figure_draws(open_report, request, kind, chart, text):
    page = open_report(request.getfixturevalue(kind)._record)
    draw_every_chart(page)
    assert text in page.text_content(f"[data-chart={chart}]")


def test_a_map_without_a_target_opens_on_its_named_clusters(open_report, kernel_map):
    page = open_report(kernel_map._tested_record)
    assert page.input_value("#colour") == "cluster"
    names = page.locator("#legend button").all_inner_texts()
    assert [name[:2] for name in names] == ["1:", "2:", "3:"]
    assert any("high marker" in name for name in names)
    assert page.locator("#over text").count() == 3
    for label in page.locator("#over text").all():
        x, y, width, height = label.bounding_box().values()
        offsets = screen_places(page) - [x, y]
        assert ((offsets > 0) & (offsets < [width, height])).all(axis=1).sum() <= 4

    page.click(".trait button:text-is('high second')")
    page.wait_for_selector("#legend h4:text-is('second')")
    assert 0 < page.locator("#map").bounding_box()["y"] < 200
