"""Finishing, sharpening and dead lines."""

import cv2
import numpy as np
import pytest

from dibr_engine import Camera, stereo_pair
from dibr_engine.filling import Chain
from dibr_engine.warp import warp
from dibr_engine.warp.dead_lines import without_dead_lines
from dibr_engine.warp.finish import finish
from dibr_engine.warp.sharpen import sharpen_edges
from support import BLUE, RED, box_scene, context, texture, view_of


def test_finishing_touches_silhouettes_and_nothing_else():
    source = view_of(texture(40, 100), box_scene()[1])
    view = warp([source], Camera.frontal((100, 40), x=1))
    holes = view.holes.copy()
    before = Chain().fill(view, context(sources=[source])).rgb
    finish(view, holes, [source], 1)
    changed = (view.rgb != before).any(axis=2)
    outline = cv2.morphologyEx(view.inverse_depth, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 4
    assert changed.sum() > 80
    assert not changed[~outline].any()


def test_a_rim_does_not_carry_its_old_background_along():
    rgb, depth = box_scene(near=22, far=2)
    wall = np.where(np.arange(100)[:, None] < 30, 0, 255).astype(np.uint8)
    rgb = np.where(depth[..., None] == 2, wall, 0).astype(np.uint8).repeat(3 // wall.shape[1], axis=2)
    # A black box moves from before white wall to before black wall: its left edge must vanish.
    right = stereo_pair(rgb, depth, disparity_scale=1, keep="left")[1]
    assert right[14:26, 10:25].max() <= 2


def test_a_ramp_becomes_a_step_without_its_overshoot():
    ramp = [2] * 20 + [2, 4, 8, 12, 16, 18, 17, 16] + [16] * 272
    view = view_of(np.zeros((3, 300, 3), np.uint8), ramp)
    sharpen_edges(view, 1)
    assert view.inverse_depth[1].tolist() == [2] * 23 + [16] * 277


@pytest.mark.parametrize("edge", [21, 23, 25])
def test_a_ramp_is_cut_at_the_colour_s_edge(edge):
    rgb = np.zeros((3, 400, 3), np.uint8)
    rgb[:, edge:] = 200
    view = view_of(rgb, np.interp(np.arange(400), [19, 26], [2, 16]))
    sharpen_edges(view, 1)
    assert view.inverse_depth[1].tolist() == [2] * edge + [16] * (400 - edge)


def test_a_slanted_surface_is_no_ramp():
    view = view_of(np.zeros((3, 300, 3), np.uint8), np.arange(300) / 2)
    sharpen_edges(view, 1)
    assert np.array_equal(view.inverse_depth[1], np.arange(300) / 2)


def test_soft_depth_and_soft_colour_leave_neither_a_rubber_sheet_nor_a_ghost():
    rgb, depth = (cv2.resize(array, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC) for array in box_scene())
    right = stereo_pair(rgb, depth, keep="left", strength=5, convergence=0)[1]
    # The box ended at column 360, and moves about 27 to the left.
    assert np.abs(right[90:150, 342:400].astype(int) - BLUE).max() < 25


def test_dead_lines_are_found_and_ordinary_edges_are_not():
    rgb = texture(80, 90) // 4
    assert not without_dead_lines(view_of(rgb, 1)).depth_holes.any()
    rgb[:, -2:] = rgb[0] = 255
    expected = np.zeros((80, 90), bool)
    expected[:, -2:] = expected[0] = True
    assert np.array_equal(without_dead_lines(view_of(rgb, 1)).depth_holes, expected)


def test_dead_lines_do_not_tint_the_line_next_to_them():
    rgb = np.full((80, 90, 3), 60, np.uint8)
    rgb[:, :2] = 255
    source = view_of(rgb, 1)
    view = warp([without_dead_lines(source)], Camera.frontal((90, 80), x=-5.4))
    assert (view.rgb[~view.holes] == 60).all()
    assert np.array_equal(warp([without_dead_lines(source)], source.camera).rgb, rgb)


def test_an_occluder_that_is_wider_than_its_depth_leaves_no_outline_behind():
    rgb, depth = box_scene()
    rgb[10:30, 60:62] = RED  # Growth takes the first of these columns along, and the second stays on the wall.
    view = warp([view_of(rgb, depth)], Camera.frontal((100, 40), x=1))
    assert view.holes[20, 58] and not view.holes[20, 59]
    assert np.abs(view.rgb[20, 59:70].astype(int) - BLUE).max() <= 5
    plain = warp([view_of(rgb, depth)], Camera.frontal((100, 40), x=1), plain=True)
    assert tuple(plain.rgb[20, 59]) == RED
