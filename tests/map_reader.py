"""What a reader does on the report's map, as steps for the browser tests."""

import numpy as np


def screen_places(page):
    box = page.locator("#over").bounding_box()
    places = page.evaluate("explorer.then(({map}) => [[...map.camera.xs], [...map.camera.ys]])")
    return np.transpose(places) + np.array([box["x"], box["y"]])


def downloaded(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path().read_bytes()


def colour_by(page, name):
    page.fill("#colour", name)
    page.keyboard.press("Enter")
