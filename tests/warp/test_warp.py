from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibr_engine import Camera, ColorSpace
from dibr_engine.warp import warp, warp_source
from dibr_engine.warp.geometry import EMPTY, Baseline
from dibr_engine.warp.unknown import complete_depth
from support import BLUE, box_scene, pinhole, red_columns, texture, view_of

SIZE = (100, 40)
small = st.floats(-0.15, 0.15)


def test_a_box_moves_by_its_disparity_and_leaves_a_hole_of_the_difference():
    view = warp([view_of(*box_scene(near=10, far=2))], Camera.frontal(SIZE, x=1), plain=True)
    assert red_columns(view.rgb) == (30, 49)
    assert np.flatnonzero(view.holes[20]).tolist() == [*range(50, 58), 98, 99]
    assert np.array_equal(view.holes, view.depth_holes)
    assert view.inverse_depth[20, 29:31].tolist() == [2, 10]
    assert not view.rgb[view.holes].any()


def test_the_rim_goes_with_the_foreground():
    rgb, depth = box_scene()
    rgb[10:30, 60] = (110, 45, 105)  # Half red, at the wall's depth.
    plain, full = (warp([view_of(rgb, depth)], Camera.frontal(SIZE, x=1), plain=plain) for plain in (True, False))
    assert tuple(plain.rgb[20, 58]) == (110, 45, 105)
    assert (full.rgb[20, 51:98][~full.holes[20, 51:98]] == BLUE).all()


def test_a_fraction_of_a_pixel():
    def wave(x):
        return np.broadcast_to((30000 + 20000 * np.sin(x / 5))[:, None], (40, 100, 3))

    x = np.arange(100.0)
    view = warp([view_of(np.rint(wave(x)).astype(np.uint16), 2.3)], Camera.frontal(SIZE, x=1))
    # A twentieth of a pixel changes the wave by 200.
    assert np.abs(view.rgb - wave(x + 2.3))[:, :95].max() < 100


@given(st.tuples(small, small, st.floats(-0.3, 1.3)), st.tuples(small, small, st.floats(-3, 3)), small, small)
def test_a_plane_lands_where_its_homography_says_with_no_cracks(center, turn, tilt_x, tilt_y):
    source, target = pinhole((80, 60)), pinhole((90, 70), 120, center, turn)
    normal = np.array([tilt_x, tilt_y, 0.5])  # The plane is normal · point = 1.
    y, x = np.indices((60, 80))
    rgb, depth = texture(60, 80), np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(source.intrinsics).T @ normal
    view = warp([view_of(rgb, depth, source)], target)

    rotation, translation = target.cam_from_world[:, :3], target.cam_from_world[:, 3]
    homography = target.intrinsics @ (rotation + np.outer(translation, normal)) @ np.linalg.inv(source.intrinsics)
    expected = cv2.warpPerspective(rgb, homography, (90, 70), flags=cv2.INTER_CUBIC)
    inside = cv2.warpPerspective(np.pad(np.ones((54, 74)), 3), homography, (90, 70)) > 0.5
    assert inside.any() and not view.holes[inside].any()
    assert np.abs(view.rgb.astype(int) - expected)[inside].mean() < 1
    points = target.unproject(np.argwhere(inside)[:, ::-1], view.inverse_depth[inside])
    assert points @ normal == pytest.approx(1, abs=1e-3)


@given(st.integers(0, 1000), st.floats(0.1, 1.5), st.booleans())
def test_a_bumpy_surface_has_no_cracks_from_closer_up(seed, closer, plain):
    depth = 0.4 + texture(60, 80, seed)[..., 0] / 255 * 0.02
    target = pinhole((80, 60), 130, (0.03, -0.02, closer), (0, 0, 0.05))
    assert not warp([view_of(texture(60, 80), depth, pinhole((80, 60)))], target, plain=plain).holes.any()


def test_a_stretched_surface_has_no_cracks():
    depth = np.broadcast_to(1.5 * np.arange(100.0), (40, 100))
    assert not warp([view_of(texture(40, 100), depth)], Camera.frontal(SIZE, x=-1), plain=True).holes.any()


def test_points_behind_the_target_are_not_drawn():
    view = warp([view_of(texture(40, 100), 0.5, pinhole(SIZE))], pinhole(SIZE, center=(0, 0, 3)))
    assert view.holes.all()


def both_paths(source, camera):
    baseline = Baseline.between(source.camera, camera)
    assert baseline.rectified
    for rectified in (True, False):
        color, depth = np.empty_like(source.color), np.empty_like(source.inverse_depth)
        warp_source(source, camera, replace(baseline, rectified=rectified), color, depth, grow=True)
        yield np.where(depth > EMPTY, color, 0).astype(int), depth


@given(st.floats(-2, 2), st.floats(-5, 5), st.floats(-0.2, 0.2))
def test_the_row_warp_equals_the_general_one(x, shift, slope):
    depth = np.broadcast_to(25 + slope * np.arange(100.0), (40, 100)).copy()
    depth[10:30, 40:60] = 70
    source, camera = view_of(texture(40, 100), depth), Camera.frontal(SIZE, x=x + 2.1 * np.sign(x) / 10, shift=shift)
    (row_color, row_depth), (color, general_depth) = both_paths(source, camera)
    assert np.array_equal(row_depth > EMPTY, general_depth > EMPTY)
    assert np.abs(row_color - color).max() <= 1
    assert row_depth == pytest.approx(general_depth, abs=1e-2)


@pytest.mark.parametrize(
    "target",
    [
        pinhole(SIZE, center=(1, 0.01, 0)),
        pinhole(SIZE, center=(1, 0, 0.01)),
        pinhole(SIZE, 101),
        pinhole(SIZE, turn=(0, 1e-3, 0)),
    ],
)
def test_nearly_rectified_cameras_take_the_general_warp(target):
    assert Baseline.between(pinhole(SIZE), pinhole(SIZE, center=(1, 0, 0))).rectified
    assert not Baseline.between(pinhole(SIZE), target).rectified


def test_holes_are_black_in_yuv_too():
    source = replace(view_of(*box_scene()), space=ColorSpace("bt709", 8, False))
    view = warp([source], Camera.frontal(SIZE, x=1))
    assert (view.color[:, view.holes].T == (16, 128, 128)).all()


@pytest.mark.parametrize("y", [0, 1e-3])
def test_unknown_depth_is_left_out_or_taken_for_background(y):
    source, camera = view_of(*box_scene(0.1, 0.02), pinhole(SIZE)), pinhole(SIZE, center=(1, y, 0))
    source.depth_holes[10:30, 60:70] = source.depth_holes[35] = True
    source.inverse_depth[source.depth_holes] = 0.5
    assert np.flatnonzero(warp([source], camera, plain=True).holes[20, :90]).tolist() == list(range(50, 68))
    assert np.array_equal(complete_depth(source).inverse_depth, box_scene(0.1, 0.02)[1])


@given(
    st.integers(1, 9), st.integers(1, 9), st.integers(0, 99), st.sampled_from([0, 0.3]), st.sampled_from([1e-6, 1, 1e9])
)
def test_tiny_pictures_of_noise_give_finite_views(width, height, seed, forward, scale):
    rng, size = np.random.default_rng(seed), (width, height)
    sources = [
        view_of(texture(height, width), rng.random((height, width)) * scale, pinhole(size, 5, (x, 0, 0)))
        for x in (-1, 1)
    ]
    view = warp(sources, pinhole(size, 5, (0.2, 0, forward)))
    assert view.color.shape == (3, height, width)
    assert np.isfinite(view.inverse_depth).all()
