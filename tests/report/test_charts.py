"""The charts and tables below the map, on screen, on paper and as files."""

import re
from xml.etree import ElementTree

import numpy as np

import lowdim


def test_every_candidate_opens_and_the_table_sorts(open_report, comparison):
    record = comparison._record
    page = open_report(record, width=390)
    page.click("#menu")
    page.click("nav >> text=The methods")
    assert 48 <= page.locator("#methods h2").bounding_box()["y"] < 70
    assert page.locator(".card:has(#candidates)").get_attribute("data-more").endswith("→")

    page.click("#candidates th:has-text('Balanced accuracy')")
    shown = page.locator("#candidates td:nth-child(4)").all_inner_texts()
    scores = [float(text[:-1]) for text in shown]
    assert scores == sorted(scores) and scores[0] < scores[-1]

    worst = min(record.candidates, key=lambda candidate: candidate.score)
    page.locator("[data-detail] button").first.click()
    matrix = page.locator("#opened [data-chart=confusion_matrix]")
    matrix.scroll_into_view_if_needed()
    matrix.locator(".main-svg").first.wait_for()
    assert worst.describe() in page.inner_text("#opened .of-chart h3")
    expected = lowdim.plot.confusion_matrix(comparison, candidate=worst).data[0]
    drawn = matrix.evaluate("plot => plot.data[0]")
    np.testing.assert_allclose(drawn["z"], expected.z)
    for key in ("text", "hovertext"):
        assert drawn[key] == np.array(expected[key]).tolist()


def test_a_dark_page_prints_and_downloads_light_as_it_is_viewed(open_report, blobs):
    frame = blobs.drop("noise").rename({"marker": "constructor", "second": "__proto__"})
    frame = frame.drop("echo").with_columns(frame["kind"].replace("ash", "toString"))
    page = open_report(lowdim.reduce(frame, method="corr", k=2, target="kind", id="id")._record)
    page.click("#theme")
    scene = page.locator("[data-chart=target_in_3d]")
    scene.scroll_into_view_if_needed()
    scene.locator("canvas").first.wait_for()
    scene.hover()
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, 100)
    page.wait_for_function("top => scrollY > top", arg=top)

    pairs = page.locator("[data-chart=pairs]")
    pairs.scroll_into_view_if_needed()
    pairs.locator(".legendtoggle").first.click()
    pairs.evaluate("plot => { Plotly.relayout(plot, {'xaxis.range': [700, 800]}) }")
    page.wait_for_function("p => p.data[0].visible === 'legendonly'", arg=pairs.element_handle())
    with page.expect_download() as download:
        page.click(".card:has([data-chart=pairs]) [data-format=svg]")
    svg = download.value.path().read_text("utf-8")
    assert "rgb(25, 29, 36)" not in svg and "800" in ElementTree.fromstring(svg).itertext()
    assert len(re.findall('class="trace scatter', svg)) == 2
    page.click(".card:has([data-chart=pairs]) .reset")
    assert pairs.evaluate("plot => plot.layout.xaxis.range[1]") < 100

    page.wait_for_selector(".still", state="attached")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    for chart in page.locator("[data-chart]:visible .main-svg:first-child, .still").all():
        assert 600 < chart.evaluate("one => one.getBoundingClientRect().width") <= 1360
        assert "rgb(25, 29, 36)" not in (chart.get_attribute("style") or "")
    widths = page.eval_on_selector_all(
        ".plot", "all => all.map((p) => p.getBoundingClientRect().width)"
    )
    assert max(widths) <= 680 and page.locator(".still").is_visible()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.get_attribute("html", "data-theme") == "dark"
