"""The built-in priors at work."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from dibr_engine import fill, repair_depth
from dibr_engine.filling import Chain
from dibr_fillers.foe.energy import energy_map
from support import box_scene, context, psnr, run_dibr, texture, view_of


def test_intensity_places_an_edge_that_depth_alone_cannot():
    rows, columns = np.indices((60, 60))
    inside = columns > 30 + 9 * np.cos(np.pi * (rows - 30) / 30).clip(0) ** 2  # A bulge, which the hole hides.
    rgb, truth = np.where(inside[..., None], np.uint8([200] * 3), 60), np.where(inside, 200.0, 50)
    depth = truth.copy()
    depth[14:46, 20:46] = 0
    joint, alone = (
        np.count_nonzero(np.abs(repair_depth(rgb, depth, filler=name, depth_kind="inverse") - truth) > 20)
        for name in ("foe", "foe:channels=depth")
    )
    assert joint < 20 and alone > 80


def test_a_change_of_tint_alone_guides_the_default_but_not_the_published_method():
    rows, columns = np.indices((60, 60))
    inside = columns > 30 + 9 * np.cos(np.pi * (rows - 30) / 30).clip(0) ** 2
    gray, truth = np.full((60, 60, 3), 124, np.uint8), np.where(inside, 200.0, 50)
    rgb, depth = np.where(inside[..., None], np.uint8([139, 115, 131]), gray), truth.copy()  # Of the same luma.
    depth[14:46, 20:46] = 0

    def error(picture, name):
        return np.mean((repair_depth(picture, depth, filler=name, depth_kind="inverse", edges="mean") - truth) ** 2)

    assert error(rgb, "foe") < 0.6 * error(gray, "foe")
    assert error(rgb, "foe:guided=false") == pytest.approx(error(gray, "foe:guided=false"), rel=0.1)


def test_depth_places_an_edge_in_missing_colour():
    rgb, depth = box_scene()
    holes = np.zeros(depth.shape, bool)
    holes[5:15, 35:45] = True  # The box's corner.
    view = replace(view_of(rgb * ~holes[..., None], depth), holes=holes.copy())
    assert psnr(Chain("foe").fill(view, context()).rgb, rgb, holes) > 45


def test_colour_continues_through_a_hole_in_both_channels():
    rgb, holes = texture(50, 60), np.zeros((50, 60), bool)
    holes[5:45, 28:32] = True
    ours, telea = (fill(rgb * ~holes[..., None], holes, filler=name) for name in ("foe", "telea"))
    assert psnr(ours, rgb, holes) > psnr(telea, rgb, holes) + 2
    assert np.abs(ours - 1.0 * rgb)[holes].mean() < 20


@pytest.mark.parametrize("filler", ["foe", "foe:guided=false"])
def test_the_result_does_not_depend_on_the_workers(filler):
    rgb, depth = texture(90, 120), texture(90, 120, 1)[..., 0].astype(np.float32)
    depth[5:85, 10:110] = 0
    assert np.array_equal(*(repair_depth(rgb, depth, filler=filler, workers=count) for count in (1, 3)))


def test_the_energy_is_high_where_depth_and_colour_disagree():
    rgb, depth = box_scene()
    rgb = np.where(depth[..., None] > 5, np.uint8([220] * 3), 60)
    aligned, shifted = (energy_map(view_of(rgb, np.roll(depth, shift, axis=1))) for shift in (0, 6))
    assert np.nansum(shifted) > np.nansum(aligned) + 100
    assert shifted[20, 46] > 2 and abs(shifted[20, 20]) < 1e-3
    assert np.isnan(aligned[0]).all() and np.isfinite(aligned[1:-1, 1:-1]).all()


def test_the_energy_command(tmp_path):
    rgb, depth = box_scene(1000, 3000)
    depth[35, 80] = 0
    cv2.imwrite(str(tmp_path / "c.png"), rgb[..., ::-1])
    cv2.imwrite(str(tmp_path / "d.png"), depth.astype(np.uint16))
    for name in ("e.npy", "e.png"):
        assert run_dibr("energy-map", "c.png", "d.png", "-o", name, cwd=tmp_path).returncode == 0
    expected = energy_map(view_of(rgb, 1 / depth.clip(1), holes=depth == 0))
    assert np.load(tmp_path / "e.npy") == pytest.approx(expected, abs=0.05, nan_ok=True)
    assert np.isnan(expected[34:37, 79:82]).all()
    picture = cv2.imread(str(tmp_path / "e.png")).sum(axis=2)
    assert picture[20, 40] > picture[20, 20] + 100
    assert b"input" in run_dibr("energy-map", "c.png", "d.png", "-o", "d.png", "--overwrite", cwd=tmp_path).stderr
    cv2.imwrite(str(tmp_path / "small.png"), depth[::2, ::2].astype(np.uint16))
    assert b"small.png: has no" in run_dibr("energy-map", "c.png", "small.png", "-o", "f.npy", cwd=tmp_path).stderr
