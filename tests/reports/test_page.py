"""The HTML report, in a real browser."""

import base64
import shutil
from fractions import Fraction
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import dibr_engine as dibr
from dibr_engine.quality.figures import FIGURES
from dibr_engine.quality.history import Entry, every_figure
from dibr_engine.reports.page import Page
from dibr_engine.reports.rows import header
from dibr_engine.reports.summary import Pool
from support import film, read_report, read_rgb, write_pictures

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
MARKUP = "</script><img src=x onerror=alert(1)>&amp;$x'\""


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a page offline. Any error, dialog or request for another file fails the test."""
    context, faults = browser.new_context(offline=True), []

    def open_page(path, width=1400):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        for event in "pageerror", "console", "dialog":
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def folder(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    fillers = {"hhf": "hhf", MARKUP: lambda rgb, holes: rgb * 0, "broken": lambda rgb, holes: int(MARKUP)}
    dibr.compare({MARKUP: dibr.render(demo, "cam0", "cam1")}, fillers, output=folder, command=f"dibr {MARKUP}")
    return folder


def decoded(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


def test_names_stay_text(visit, folder):
    page = visit(folder / "report.html")
    assert page.title() == f"dibr compare: {MARKUP}"
    assert page.locator("#summary > .scroll td:nth-child(2)").all_inner_texts() == ["hhf", MARKUP, "broken"]
    assert page.locator(".legend button").all_inner_texts() == ["hhf", MARKUP]
    assert page.inner_text("#command") == f"dibr {MARKUP}"
    assert f"numpy {np.__version__}" in page.inner_text("#origin")
    assert page.locator("img[src=x]").count() == 0


def test_hovering_shows_a_frame_s_values(visit, folder):
    page, rows = visit(folder / "report.html"), read_report(folder / "report.jsonl")[1]
    chart = page.locator('#curves [data-figure="psnr_y"] svg')
    chart.hover(position={"x": chart.bounding_box()["width"] - 15, "y": 60})
    values = [f"{row['filler']}: {row['psnr_y']:.2f}" for row in rows if row["frame"] == 3]
    assert page.inner_text("#tip").splitlines() == ["Frame 3", *values]
    page.click(".legend button")
    assert chart.locator("polyline").count() == 1
    assert page.locator("#speed circle").count() == 2


def test_the_crops_are_the_worst_frame_s_own_pixels(visit, folder, demo):
    page, rows = visit(folder / "report.html"), read_report(folder / "report.jsonl")[1]
    worst = min(range(4), key=lambda frame: sum(row["psnr_y"] for row in rows if row["frame"] == frame))
    assert page.inner_text('.tabs [aria-pressed="true"]').startswith(f"cam1, frame {worst}\n")
    x, y = map(int, page.locator("#worst h3").first.inner_text().split("at ")[1].split(","))
    result = list(dibr.render(demo, "cam0", "cam1", filler="hhf"))[worst]
    crops, window = page.locator(".crops").first, np.s_[y : y + 84, x : x + 112]
    for name, whole in ("Truth", read_rgb(demo / f"cam1/color-{worst:03}.png")), ("hhf", result.rgb):
        data = crops.get_by_alt_text(name, exact=True).get_attribute("src").partition(",")[2]
        assert np.array_equal(decoded(base64.b64decode(data)), whole[window])
    assert result.holes[window].mean() > result.holes.mean()


def test_the_wipe_moves_with_the_pointer(visit, folder):
    page = visit(folder / "report.html")
    page.get_by_label("Left").select_option(MARKUP)
    wipe, black = page.locator(".wipe"), []
    for share in 0.01, 0.99:
        wipe.click(position={"x": wipe.bounding_box()["width"] * share, "y": 20})
        black.append((decoded(wipe.screenshot()).max(axis=2) < 20).mean())
    assert black[1] > black[0] + 0.02
    assert MARKUP in page.inner_text(".error figcaption")


@pytest.mark.parametrize("width", [360, 1400])
def test_nothing_is_wider_than_the_window(visit, folder, width):
    assert visit(folder / "report.html", width).evaluate("document.documentElement.scrollWidth") <= width


def test_without_a_truth_it_lists_the_frames_to_look_at(visit, tmp_path):
    color, _ = film(tmp_path)
    ramp = np.broadcast_to(np.arange(100) > 50, (40, 100))
    depth = write_pictures(tmp_path / "d", [ramp * np.uint8(pixels) for pixels in (2, 2, 5, 6, 2)])
    dibr.stereo(color, depth, disparity_scale=1).save(tmp_path / "out.mkv", report=tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    assert "Over the comfort limit\t2 to 3" in page.inner_text("#watch")
    assert "comfort limit" in page.text_content('[data-figure="disparity_range"]')
    assert "frame 3" in page.inner_text(".tabs")


def test_200_000_frames_stay_small_and_keep_their_one_bad_frame(visit, tmp_path):
    count, pool = 200_000, Pool()
    with (tmp_path / "r.html").open("w", encoding="utf-8") as file:
        report = Page(file, header({"command": "render", "name": "long", "frames": [0, count]}))
        for frame, value in enumerate(np.random.default_rng(0).uniform(30, 40, count).tolist()):
            metrics = every_figure(dict.fromkeys(FIGURES, 5.0 if frame == 123_457 else value))
            report.add([Entry(frame, Fraction(0), 0, "left", metrics, None)])
        pool.add(metrics)
        report.end({"views": {"left": pool.figures}})
    assert (tmp_path / "r.html").stat().st_size < 1e6
    page = visit(tmp_path / "r.html")
    assert "Y-PSNR\t123457 (5.00 dB)" in page.inner_text("#watch")
    assert page.evaluate("Math.min(...data.charts[0].figures.psnr_y[0].y)") == 5
    assert page.locator("*").count() < 2000


def test_noise_by_many_fillers_stays_under_20_megabytes(visit, tmp_path):
    rng = np.random.default_rng(0)
    pictures = [write_pictures(tmp_path / name, rng.integers(0, 2, (4, 540, 960, 3), np.uint8) * 255) for name in "ab"]
    masks = write_pictures(tmp_path / "masks", (rng.random((4, 540, 960)) < 0.1) * np.uint8(255))
    dibr.compare(dibr.fill_frames(pictures[0], masks, truth=pictures[1]), ["none"] * 12, output=tmp_path)
    assert 5e6 < (tmp_path / "report.html").stat().st_size < 20e6
    assert visit(tmp_path / "report.html").locator(".crops").first.locator("img").count() == 14


def test_a_filler_that_fails_midway_is_marked_and_chooses_no_frame(visit, tmp_path):
    levels = [101, 101, 101, 101, 130, 101, 101, 101]  # The frame that is worst for a filler that paints 100.
    truth = write_pictures(tmp_path / "t", [np.full((40, 100, 3), level, np.uint8) for level in levels])
    masks = write_pictures(tmp_path / "m", [np.eye(40, 100, dtype=np.uint8)] * 8)

    def late(view, context):
        return view.filled(color=view.color * 0 + [0, 0, 0, 0, 130, 0, 0][context.frame])

    def steady(rgb, holes):
        return rgb * 0 + 100

    failing = dibr.FillerSpec("late", "", lambda _: SimpleNamespace(fill=late))
    dibr.compare(dibr.fill_frames(truth, masks, truth=truth), [steady, steady, failing], output=tmp_path / "out")
    page, rows = visit(tmp_path / "out/report.html"), read_report(tmp_path / "out/report.jsonl")[1]
    worst = next(f"{row['psnr_y']:.2f} dB" for row in rows if row["frame"] == 4)
    assert (
        page.locator(".tabs button")
        .first.inner_text()
        .startswith(f"picture, frame 4\nMean of 2 fillers: Y-PSNR {worst}")
    )
    assert f"Y-PSNR\t4 ({worst})" in page.inner_text("#watch")
    assert page.locator(".crops").first.locator("figcaption").all_inner_texts()[-1] == "late (failed)"
    errors, scale = (page.locator(f".error {part}").bounding_box() for part in ("img", ".scale"))
    assert scale["y"] - errors["y"] - errors["height"] >= 4
