"""The report, the plan and the contact sheet, in Chromium."""

import shutil
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone

import cv2
import numpy as np
import pytest

from camo_common.pictures import data_url

from helpers import camo, findings, write_drone_photo

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
HOSTILE = """<img src=x onerror=alert(1)> "&#%41'?雪"""
SPAN = "(({start, end}) => [start, end])(model('map').x_range)"


@contextmanager
def opened(file, **device):
    """The page must raise no error, and ask for nothing but its own folder's files."""
    trouble = []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(offline=True, **device)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("requestfailed", lambda request: trouble.append(request.url))
        page.goto(file.as_uri())
        yield page
    assert not trouble


def picture_of(page, selector):
    page.wait_for_timeout(400)
    return cv2.imdecode(np.frombuffer(page.locator(selector).screenshot(), np.uint8), cv2.IMREAD_COLOR).astype(int)


def test_the_report_on_a_laptop(mapped, tmp_path):
    with opened(tmp_path / shutil.copy(mapped / "report.html", tmp_path)) as page:
        page.wait_for_selector("#crops img")
        shown = picture_of(page, "#map")
        assert np.mean(shown[..., 1] > shown[..., 0] + 20) > 0.5  # the meadow
        for layer in ("score", "coverage", "paths", "mask", "unclear", "orthophoto"):
            page.click(f"input[value={layer}]")
            assert np.mean(picture_of(page, "#map") != shown) > 0.001, layer
            page.click(f"input[value={layer}]")

        box, before = page.locator("#map").bounding_box(), page.evaluate(SPAN)
        page.mouse.move(box["x"] + 200, box["y"] + 200)
        page.mouse.wheel(0, -300)
        page.wait_for_function(f"{SPAN}[0] > {before[0]}")
        zoomed = page.evaluate(SPAN)
        page.mouse.down()
        page.mouse.move(box["x"] + 100, box["y"] + 200, steps=5)
        page.mouse.up()
        page.wait_for_function(f"{SPAN}[0] > {zoomed[0]}")

        for row, found in zip(page.locator("#list tbody tr").all(), findings(mapped), strict=True):
            row.click()
            assert f"{found['latitude']:.6f}, {found['longitude']:.6f}" in page.inner_text("#chosen")
            assert [text.splitlines()[0] for text in page.locator("figcaption").all_inner_texts()] == [
                f"Pass {number}" for number in (1, 2, 3)
            ]
            own, ground = (page.evaluate(f"model('{name} line').data.y") for name in ("finding", "ground"))
            assert own[-1] / own[0] > 1.2 * ground[-1] / ground[0]  # it lacks the grass's hot spot
        assert "Too few views" in page.inner_text("#gaps")


def test_the_report_on_a_phone_keeps_names_as_text(passes, tmp_path):
    for number, exposure in enumerate(exposure for one in passes for exposure in one[5:10]):
        clock = datetime.fromtimestamp(exposure.time_ns / 1e9, timezone.utc) + timedelta(hours=2)
        write_drone_photo(tmp_path / "in" / f"{number:02} {HOSTILE}.jpg", exposure, clock)
    (tmp_path / "in" / f"empty {HOSTILE}.jpg").touch()
    camo("map", tmp_path / "in", "--out", tmp_path / "map")
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
    with opened(tmp_path / "map" / "report.html", **phone) as page:
        page.wait_for_selector("#crops img")
        assert HOSTILE in page.inner_text("#crops")
        assert HOSTILE in page.locator(".note").first.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        before = page.evaluate(SPAN)
        page.tap("#list tbody tr")
        assert np.ptp(page.evaluate(SPAN)) < np.ptp(before)


def test_a_picture_shrinks_to_its_share_of_the_page():
    noise = np.random.default_rng(0).integers(0, 256, (1500, 1500, 3), np.uint8)
    assert all(200_000 < len(data_url(noise, suffix, 300_000)) <= 400_030 for suffix in (".jpg", ".png"))


def test_the_plan_plots_what_was_flown_and_what_to_fly(mapped, tmp_path):
    camo("plan", mapped, "--date", "2026-09-01", "--out", tmp_path)
    with opened(tmp_path / "plan.html") as page:
        page.evaluate("drawn.then(() => null)")
        count = "name => Bokeh.documents[0].get_model_by_name(name).data_source.get_length()"
        assert [page.evaluate(count, name) for name in ("Flown", "To fly")] == [3, 1]
        assert np.mean(picture_of(page, "#sky") < 250) > 0.005


def test_the_contact_sheet_shows_each_overlay_under_its_name(passes, tmp_path):
    (tmp_path / "in").mkdir()
    for name, picture in {HOSTILE: passes[0][7].picture, "blank": 0 * passes[0][7].picture}.items():
        cv2.imwrite(str(tmp_path / "in" / f"{name}.png"), picture)
    camo("detect", tmp_path / "in", "--out", tmp_path / "out")
    with opened(tmp_path / "out" / "contact_sheet.html") as page:
        assert page.locator("figcaption b").all_inner_texts() == [HOSTILE]
        page.wait_for_function("document.images[0].naturalWidth === 640")
