"""Small results with known structure, and a headless Chromium to open their reports in."""

import os
import shutil

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import lowdim
from lowdim._report.page import render

CHROMIUM_FLAGS = [
    *("--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--disable-quic", "--no-first-run"),
]


@pytest.fixture(scope="session")
def blobs():
    """Three groups of 40 rows. `marker` is high in the first alone."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], 40)
    return pl.DataFrame(
        {
            "id": [f"s{row:03}" for row in range(120)],
            "kind": np.array(["ash", "beech", "cedar"])[group],
            "marker": 40.0 * (group == 0) + rng.normal(size=120),
            "echo": 8.0 * (group == 0) + rng.normal(size=120),
            "second": 10.0 * (group == 1) + rng.normal(size=120),
            "noise": rng.normal(size=120),
        }
    )


@pytest.fixture(scope="session")
def pca(blobs):
    return lowdim.reduce(blobs, k=3, target="kind", id="id", scale="none")


@pytest.fixture(scope="session")
def kernel_map(blobs):
    return lowdim.reduce(blobs, method="kpca", kernel="linear", id="id", scale="none")


@pytest.fixture(scope="session")
def clustered(blobs):
    return lowdim.reduce(blobs, k=2, target="kind", id="id", clusters="auto")


@pytest.fixture(scope="session")
def selection(blobs):
    return lowdim.reduce(blobs.drop("kind"), method="corr", k=2, target="marker", id="id")


@pytest.fixture(scope="session")
def comparison(blobs):
    return lowdim.compare(blobs, target="kind", id="id", methods=["pca"], k=[1, 2], scale="none")


@pytest.fixture(scope="session")
def pictures():
    return lowdim.reduce("sample:digits", k=8, sample=300)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        stop = pytest.fail if os.environ.get("LOWDIM_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a record's report. The test fails on any console error or request for more."""
    faults, pages = [], []

    def opened(record, width=1200):
        path = tmp_path / f"report{len(pages)}.html"
        path.write_text(render(record), encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 900})
        pages.append(page)
        own = (path.as_uri(), "data:", "blob:")
        page.set_default_timeout(90_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
        page.goto(path.as_uri())
        page.wait_for_selector("#map[data-ready]")
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []
