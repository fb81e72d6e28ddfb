"""The report opens, draws and prints in Firefox."""

import base64
import os
import shutil

import pytest
from marionette_driver import Wait
from marionette_driver.marionette import Marionette

from lowdim._report.page import render

WATCH_ERRORS = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
"""
PAINTED_PIXELS = """
const canvas = document.querySelector("#map canvas");
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return data.filter((value, at) => at % 4 === 3 && value).length;
"""


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        stop = pytest.fail if os.environ.get("LOWDIM_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("There is no firefox on PATH.")
    # Port 0 lets Firefox choose a free one.
    driver = Marionette(
        bin=program, port=0, headless=True, workspace=str(tmp_path), gecko_log=str(tmp_path / "log")
    )
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


def test_the_map_and_every_chart_draw_and_print(firefox, pca, tmp_path):
    # The watcher must run before the page's script, and the page's policy admits no other.
    path = tmp_path / "report.html"
    page = render(pca._record).replace("<head>", f"<head><script>{WATCH_ERRORS}</script>", 1)
    path.write_text(page, encoding="utf-8")
    firefox.navigate(path.as_uri())

    def count(selector):
        return len(firefox.find_elements("css selector", selector))

    Wait(firefox, timeout=90).until(lambda _: count("#map[data-ready]"))
    assert firefox.execute_script(PAINTED_PIXELS) > 120

    paper = {"page": {"width": 21, "height": 29.7}}
    pdf = base64.b64decode(firefox._send_message("WebDriver:Print", paper, key="value"))
    assert pdf.startswith(b"%PDF")
    # Most were never scrolled to, so it is printing that drew them.
    assert count("[data-chart]:has(.main-svg)") == count("[data-chart]") > 5
    assert firefox.execute_script("return window.faults", sandbox=None) == []
