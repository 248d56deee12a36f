"""Panoramas and distorted lenses, against a ray-cast room and OpenCV's formulas."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibr_engine import Camera, DibrError, Lens
from dibr_engine.warp import warp
from room import panorama, photograph
from support import pinhole, psnr, view_of

BARREL = Lens(distortion=(-0.28, 0.07, 0.004, -0.003))
RATIONAL = Lens(distortion=(0.3, -0.1, 0.002, 0.001, 0.02, 0.5, -0.05, 0.01, 0.002, -0.001, 0.003, 0.001))
FISHEYE = Lens("fisheye", (0.03, -0.01, 0.002, -0.001))
CAMERAS = {
    "panorama": lambda center, turn: panorama((512, 256), center, turn),
    "half": lambda center, turn: panorama((256, 200), center, turn, across=(-80, 100), down=(-60, 80)),
    "pinhole": lambda center, turn: pinhole((200, 150), 110, center, turn),
    "barrel": lambda center, turn: replace(pinhole((200, 150), 150, center, turn), lens=BARREL),
    "fisheye": lambda center, turn: replace(pinhole((200, 150), 100, center, turn), lens=FISHEYE),
}


@pytest.mark.parametrize("lens", [BARREL, RATIONAL, FISHEYE])
def test_distortion_is_opencv_s(lens):
    camera = replace(pinhole((640, 480), 500, (0.1, 0, 0), (0, 0.1, 0.2)), lens=lens)
    points = np.random.default_rng(0).uniform((-1, -1, 2), (1, 1, 4), (50, 3))
    pose = cv2.Rodrigues(camera.cam_from_world[:, :3].copy())[0], camera.cam_from_world[:, 3].copy()
    project = cv2.fisheye.projectPoints if lens is FISHEYE else cv2.projectPoints
    expected = project(points[None], *pose, camera.intrinsics.copy(), np.array(lens.distortion))[0].reshape(-1, 2)
    pixels, inverse_depth = camera.project(points)
    assert pixels == pytest.approx(expected, abs=1e-3)
    assert camera.unproject(pixels, inverse_depth) == pytest.approx(points, abs=1e-5)


def test_a_panorama_by_hand():
    camera = Camera.equirectangular(np.eye(3, 4), (360, 180))
    pixels, inverse_depth = camera.project([[0, 0, 2], [4, 0, 0], [-1, 0, -1], [0, -3, 3]])
    assert pixels + 0.5 == pytest.approx(np.array([[180, 90], [270, 90], [45, 90], [180, 45]]), abs=1e-3)
    assert 1 / inverse_depth == pytest.approx([2, 4, 2**0.5, 18**0.5])
    with pytest.raises(DibrError, match="no matrix"):
        _ = camera.pixel_from_world


def test_what_lies_far_outside_does_not_fold_back_into_the_picture():
    camera = replace(pinhole((200, 150), 150), lens=Lens(distortion=(-0.25,)))
    assert camera.project([2, 0, 1])[1] < 0  # The formula alone puts it in the middle.


@pytest.mark.parametrize("target", CAMERAS)
@pytest.mark.parametrize("source", CAMERAS)
def test_any_camera_sees_what_any_other_does(source, target):
    start, end = CAMERAS[source]((0, 0, 0), (0, 0, 0)), CAMERAS[target]((0.12, -0.05, 0.08), (0.05, 0.15, -0.1))
    view, (rgb, inverse_depth) = warp([view_of(*photograph(start), start)], end), photograph(end)
    assert psnr(view.rgb, rgb, ~view.holes) > 31
    assert np.median(np.abs(view.inverse_depth / inverse_depth - 1)[~view.holes]) < 2e-3
    pixels, seen = start.project(end.unproject(np.dstack(np.meshgrid(*map(range, end.size))), inverse_depth))
    inside = (seen > 0) & (pixels > 0.5).all(axis=2) & (pixels < np.subtract(start.size, 1.5)).all(axis=2)
    beside_the_ball = cv2.dilate(np.uint8(inverse_depth > 0.5), np.ones((25, 25))) > 0
    assert not view.holes[inside & ~beside_the_ball].any()


@given(st.tuples(*[st.floats(-3, 3)] * 3))
def test_a_turned_panorama_has_no_gap_at_its_seam_or_its_poles(turn):
    start, end = panorama((256, 128), (0, 0, 0), (0, 0, 0)), panorama((256, 128), (0, 0, 0), turn)
    view, rgb = warp([view_of(*photograph(start, ball=False), start)], end), photograph(end, ball=False)[0]
    assert not view.holes[2:-2].any() and view.holes.mean() < 0.01
    assert psnr(view.rgb, rgb, ~view.holes) > 40
    assert psnr(view.rgb[2:-2, [0, -1]], rgb[2:-2, [0, -1]]) > 38


def test_distortion_changes_evenly_between_two_cameras():
    start = pinhole((200, 150), 150)
    assert start.toward(replace(start, lens=BARREL), 0.5).lens.distortion == (-0.14, 0.035, 0.002, -0.0015)
