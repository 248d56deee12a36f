"""What sets each filler apart."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from dibr_engine import Camera, fill, stereo_pair
from dibr_engine.filling import Chain
from dibr_engine.warp import warp
from dibr_fillers import hhf
from support import BLUE, RED, box_scene, context, texture, view_of

HOLE = np.zeros((40, 100), bool)
HOLE[10:30, 60:72] = True


def errors(name):
    rgb, depth = box_scene()
    return np.abs(fill(rgb, HOLE, inverse_depth=depth, filler=name)[HOLE].astype(int) - BLUE)


def test_only_depth_guided_fillers_keep_the_foreground_out():
    assert errors("background").max() == 0
    assert errors("fmm").max() <= 6
    assert errors("telea").max() > 100
    assert errors("hhf:depth_adaptive=true").mean() < errors("hhf").mean() * 0.9


@pytest.mark.parametrize("name", ["background", "fmm"])
def test_a_camera_that_moved_vertically(name):
    rgb, depth = box_scene()
    rgb[:, :60], depth[:, :60], hole = RED, 10, np.zeros((40, 100), bool)
    hole[:, 60:72] = True
    view = Chain(name).fill(view_of(rgb, depth, holes=hole).transposed(), context(vertical=True))
    assert np.abs(view.rgb[hole.T].astype(int) - BLUE).max() <= 6


def test_background_fills_depth_from_the_far_side():
    view = Chain().fill(view_of(*box_scene(), holes=HOLE), context())
    assert view.inverse_depth[HOLE] == pytest.approx(2)


def test_background_leaves_no_streaks():
    noise = np.random.default_rng(0).integers(0, 256, (120, 200, 3), np.uint8)
    holes = np.zeros((120, 200), bool)
    holes[:, 160:] = True
    strip = fill(noise, holes)[:, 166:].astype(float)
    # Copying the rim along the rows would differ by 85 from one row to the next.
    assert np.abs(np.diff(strip, axis=0)).mean() < 3


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("vertical", [False, True])
def test_background_continues_a_pattern_from_its_own_surface(dtype, vertical):
    unit = np.iinfo(dtype).max // 255
    wall = np.tile(np.random.default_rng(0).integers(60, 200, (11, 17, 3)), (12, 12, 1)).astype(dtype) * unit
    rgb, depth, holes = wall.copy(), np.full(wall.shape[:2], 2.0), np.zeros(wall.shape[:2], bool)
    rgb[30:100, 40:90], depth[30:100, 40:90], holes[30:100, 90:102] = 255 * unit, 14, True
    view = view_of(rgb * ~holes[..., None], depth, holes=holes)
    view = Chain().fill(view.transposed() if vertical else view, context(vertical=vertical))
    filled = (view.transposed() if vertical else view).rgb
    # The wall's mean colour would be off by 35.
    assert np.abs(filled.astype(int) - wall)[holes].mean() < 8 * unit


def test_background_finds_the_wall_when_the_hole_lies_between_two_objects():
    rgb, depth = np.full((40, 100, 3), BLUE, np.uint8), np.full((40, 100), 2.0)
    rgb[:, 30:50], depth[:, 30:50] = RED, 20
    rgb[:, 54:80], depth[:, 54:80] = (30, 200, 30), 10
    source = view_of(rgb, depth)
    view = warp([source], Camera.frontal((100, 40), x=1))
    assert view.holes[20, 31:43].all() and view.inverse_depth[20, 43] == 10
    assert (Chain().fill(view, context(sources=[source])).rgb[:, 31:43] == BLUE).all()


def test_telea_is_opencvs():
    rgb = texture(40, 100)
    expected = cv2.inpaint(rgb * ~HOLE[..., None], HOLE.astype(np.uint8), 5, cv2.INPAINT_TELEA)
    assert np.array_equal(fill(rgb, HOLE, filler="telea:radius=5"), expected)


def test_hhf_reduces_with_a_gaussian_over_known_pixels():
    picture, known = texture(40, 100).transpose(2, 0, 1).copy(), (~HOLE).astype(np.float32)
    window = np.outer(*[[1, 4, 6, 4, 1]] * 2)
    sums, total = (ndimage.convolve(plane, window, mode="mirror")[::2, ::2] for plane in (picture[0] * known, known))
    reduced, weights = hhf.reduce(picture, known)
    assert np.array_equal(weights > 0, total > 0)
    assert reduced[0][total > 0] == pytest.approx(sums[total > 0] / total[total > 0], abs=1e-3)


def test_none_leaves_black_holes_and_hard_edges():
    right = stereo_pair(*box_scene(), disparity_scale=1, keep="left", filler="none")[1]
    assert {tuple(pixel) for pixel in right.reshape(-1, 3)} == {RED, BLUE, (0, 0, 0)}
