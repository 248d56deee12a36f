import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibr_engine import Camera, DibrError
from support import pinhole

triples = st.tuples(*[st.floats(-0.5, 0.5)] * 3)


def test_projection_by_hand():
    pixel, inverse_depth = pinhole((101, 51), focal=100, center=(1, 0, 0)).project([3, -1, 4])
    assert pixel == pytest.approx([50 + 100 * 2 / 4, 25 - 100 / 4])
    assert inverse_depth == pytest.approx(1 / 4)


@given(triples, triples, triples)
def test_projects_as_opencv_does_and_back(center, turn, offset):
    camera, point = pinhole((64, 48), center=center, turn=turn), np.add(offset, (0, 0, 5))
    expected = cv2.projectPoints(point[None], np.array(turn), camera.cam_from_world[:, 3], camera.intrinsics, None)[0]
    pixel, inverse_depth = camera.project(point)
    assert pixel == pytest.approx(expected.ravel())
    assert camera.unproject(pixel, inverse_depth) == pytest.approx(point, abs=1e-9)


def test_a_camera_between_two():
    first, last = pinhole((64, 48), 100, (0, 0, 0), (0, 0.1, 0)), pinhole((64, 48), 200, (4, 0, 0), (0, 0.5, 0))
    expected = pinhole((64, 48), 125, (1, 0, 0), (0, 0.2, 0))
    assert first.toward(last, 0.25).pixel_from_world == pytest.approx(expected.pixel_from_world)


def test_toward_a_larger_camera_keeps_the_field_of_view():
    first, last = pinhole((64, 48), 100), pinhole((128, 96), 200, (1, 0, 0))
    assert first.toward(last, 0.5).intrinsics == pytest.approx(first.intrinsics)


@pytest.mark.parametrize(
    ("intrinsics", "pose", "size", "cause"),
    [
        (np.diag([0, 1, 1]), np.eye(3, 4), (4, 4), "singular"),
        (np.eye(3), np.zeros((3, 4)), (4, 4), "singular"),
        ([[9, 0, 0], [0, 9, 0], [2, 2, 1]], np.eye(3, 4), (4, 4), "transposed"),
        (np.eye(3), np.full((3, 4), np.nan), (4, 4), "not finite"),
        (np.eye(3), np.eye(4), (4, 4), "3x4"),
        (np.eye(3), np.eye(3, 4), (10**6, 4), "limit"),
    ],
)
def test_bad_cameras(intrinsics, pose, size, cause):
    with pytest.raises(DibrError, match=cause):
        Camera(intrinsics, pose, size)
