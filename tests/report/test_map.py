"""The page's map: what it says, what it finds, and its copies on paper and in files."""

import io
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from map_reader import colour_by, downloaded, screen_places
from PIL import Image

import lowdim
from lowdim.plot._colours import ColourScale

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def towns():
    rng = np.random.default_rng(0)
    language = np.repeat(["Dari", "French", "English"], [20, 60, 120])
    return pl.DataFrame(
        {
            "town": ["São Tomé", *(f"town {row}0" for row in range(1, 200))],
            "language": language,
            "account": 2**53 + 7 + 2 * np.arange(200),
            "income": pl.Series(np.exp(2 * rng.normal(size=200))).scatter(range(0, 200, 9), None),
            "year": 2008 + 0.25 * (language == "French") + rng.normal(size=200) / 100,
            "flat": np.ones(200),
            **{name: rng.normal(size=200) for name in ["rain", "wind", "height"]},
        }
    )


@pytest.fixture(scope="module")
def sampled(towns):
    options = {"id": "town", "target": "language", "drop": ["account"]}
    return lowdim.reduce(towns, k=4, sample=150, seed=1, **options)._record


def search(page, query, awaited):
    page.fill("#search", query)
    page.wait_for_selector(awaited)


def drag(page, across, down):
    page.mouse.move(300, 500)
    page.mouse.down()
    page.mouse.move(300 + across, 500 + down)
    page.mouse.up()
    page.evaluate("new Promise(requestAnimationFrame)")


def view(page):
    return page.evaluate("explorer.then(({map: {camera}}) => [camera.zoom, camera.yaw])")


def test_a_sample_keeps_its_rows_numbers_and_values(open_report, sampled, towns):
    page, places = open_report(sampled), sampled.table.places
    assert "sample of 150" in page.inner_text("#map-section > .caption")
    assert page.locator("#legend button").all_inner_texts() == ["English", "French", "Dari"]

    french = towns.with_row_index("row", 1)[places].filter(language="French")
    page.click("#legend button:has-text('French')")
    assert page.inner_text("#detail h4") == f"French · {len(french)} rows of the sample"
    saved = pl.read_csv(downloaded(page, "#download-rows"))
    assert saved.select("row", "town", "account").rows() == french["row", "town", "account"].rows()
    assert page.locator(".difference small").first.inner_text().startswith("2008.25 on average")
    assert set(page.locator("#over .name:not(.dimmed)").all_text_contents()) == {"French"}

    colour_by(page, "inc")
    page.wait_for_selector("#legend h4:text-is('income (log scale)')")
    shades = page.evaluate("explorer.then(({map}) => map.colouring.layers)")[:-1]
    incomes = towns["income"].to_numpy()[places]
    expected = ColourScale.of(incomes).places(incomes)
    assert all(np.abs(expected[one["members"]] - one["place"]).max() < 0.02 for one in shades)
    page.click("#legend button:has-text('missing')")
    page.wait_for_selector("#detail h4:has-text('income: missing')")
    page.click("#legend button:has-text('missing')")
    assert page.inner_text("#detail") == ""
    page.fill("#colour", "flat")
    assert page.locator("#colours [role=option]").count() == 0

    search(page, f"row {places[-1] + 1}", f"#detail h4:text-is('{towns['town'][int(places[-1])]}')")
    kept = round(10 * sampled.quality.row_recall[-1])
    assert f"2-D map. The result's 4 dimensions keep {kept} of" in page.inner_text("#detail p")
    page.locator(".links-to-rows button").last.focus()
    page.eval_on_selector("aside", "panel => panel.scrollTop = 300")
    neighbour = page.evaluate("document.activeElement.title")
    page.keyboard.press("Enter")
    page.wait_for_selector(f"#detail:focus h4:text-is('{neighbour}')")
    assert page.eval_on_selector("aside", "panel => panel.scrollTop") == 0
    assert page.locator("#over .name").first.text_content() == neighbour


def test_a_phone_finds_rows_and_shows_whole_names(open_report, towns):
    page = open_report(lowdim.reduce(towns.drop("account"), k=2, id="town")._record, width=390)
    frame = page.locator("#over").bounding_box()
    boxes = "names => names.map((name) => name.getBoundingClientRect().toJSON())"
    names = page.eval_on_selector_all("#over .name", boxes)
    assert len(names) > 5
    assert all(0 <= one["x"] - frame["x"] <= frame["width"] - one["width"] for one in names)

    page.eval_on_selector("#zoom [value='1']", "plus => range(20).forEach(() => plus.click())")
    assert view(page)[0] == 2000
    search(page, "sao tome", "#detail h4:text-is('São Tomé')")
    assert page.locator("#over .ring").evaluate("ring => ring.cx.baseVal.value") == pytest.approx(
        frame["width"] / 2, abs=1
    )
    search(page, "0", "#remark:text-is('No row matches “0”.')")
    assert page.locator("#remark").bounding_box()["y"] < frame["y"] + 40


def test_downloads_and_paper_show_what_the_screen_does_in_the_light(open_report, pca):
    page = open_report(pca._record)
    page.click("#dimensions [value='3']")
    drag(page, 40, 20)
    turned, places = view(page), screen_places(page)
    page.click("#tools [value=move]")
    drag(page, 30, 0)
    assert view(page) == turned
    np.testing.assert_allclose(screen_places(page) - places - [30, 0], 0, atol=0.01)
    search(page, "s077", "#over .ring")
    places, frame = screen_places(page), page.locator("#over").bounding_box()
    on_screen = Image.open(io.BytesIO(page.screenshot(clip=frame))).convert("L")
    page.click("#theme")

    svg = ElementTree.fromstring(downloaded(page, "#map-section [data-format=svg]"))
    circles = {one.get("class"): one for one in svg.iter(f"{SVG}circle")}
    dots = [
        [float(dot.get("cx")), float(dot.get("cy"))] for dot in svg.find(".//*[@id='copied-dots']")
    ]
    within = places - [frame["x"], frame["y"]]
    assert np.abs(within[:, None] - dots).max(axis=2).min(axis=1).max() < 0.1
    assert float(circles["ring"].get("cx")) == pytest.approx(within[77, 0])
    assert circles["ring"].get("stroke") == "rgb(29, 35, 43)"
    assert set(page.locator("#map text").all_text_contents()) <= set(svg.itertext())

    png = Image.open(io.BytesIO(downloaded(page, "#map-section [data-format=png]"))).convert("RGB")
    top = int(svg.find(f"{SVG}svg").get("y"))
    saved = png.convert("L").reduce(3).crop((0, top, on_screen.width, top + on_screen.height))
    blurred = [np.ravel(image.reduce(6)) for image in (on_screen, saved)]
    assert np.corrcoef(blurred)[0, 1] > 0.95

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.locator("#printed-map .ring").is_visible()
    assert page.locator("#printed-map #copied-dots circle").count() == len(dots)


def test_hovering_over_an_embedding_shows_its_text_and_carried_columns(open_report):
    vectors = np.random.default_rng(0).normal(size=(40, 32))
    frame = pl.DataFrame(vectors, schema=[f"emb_{at}" for at in range(32)]).with_columns(
        key=pl.Series([f"k{row}" for row in range(40)]),
        review=pl.Series([f"Parcel {row} came late and was wet" for row in range(40)]),
        shop=pl.Series(["north", "south"] * 20),
    )
    page = open_report(lowdim.reduce(frame, k=2, id="key", carry=["shop"])._record)
    page.mouse.move(*screen_places(page)[7])
    lines = ["k7", "Row 8", "Parcel 7 came late and was wet", "shop", "south"]
    assert list(filter(None, page.inner_text("#tooltip").splitlines())) == lines
    search(page, "parcel 12 came", "#detail h4:text-is('k12')")
    assert "came late" in page.locator(".links-to-rows button").first.inner_text()


def test_the_values_beside_a_rows_neighbours_are_named(open_report, pca):
    page = open_report(pca._record)
    search(page, "s007", "#detail h5:text-is('Its true neighbours, with their kind')")
