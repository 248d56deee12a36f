from dataclasses import replace

import numpy as np
import pytest

from dibr_engine import DibrError, Picture
from dibr_engine.depth import DepthCoding
from support import pinhole, texture


def decode(coding, values, camera=None, size=None):
    size = size or values.shape[::-1]
    return coding.view(Picture.from_rgb(texture(*size[::-1])), values, camera or pinhole(size))


def test_near_and_far():
    view = decode(DepthCoding.between(2, 10, 0, 255), np.array([[0, 51, 255]], np.uint8))
    assert view.inverse_depth[0] == pytest.approx([0.1, 0.18, 0.5])


def test_zero_distance_nan_and_infinity_are_unknown():
    view = decode(DepthCoding(0.001, metric=True), np.array([[2000, 0, np.nan, np.inf, -5, 1e300]]))
    assert view.depth_holes.tolist() == [[False, True, True, True, True, True]]
    assert view.inverse_depth[0, 0] == pytest.approx(0.5)
    assert np.isfinite(view.inverse_depth).all()


def test_world_z_puts_points_on_that_plane():
    camera = pinhole((30, 20), center=(1, 0, -2), turn=(0.1, 0.3, 0))
    view = decode(DepthCoding(metric=True, axis="world"), np.full((20, 30), 7, np.uint8), camera)
    pixels = np.dstack(np.meshgrid(range(30), range(20)))
    assert camera.unproject(pixels, view.inverse_depth)[..., 2] == pytest.approx(7, rel=1e-5)


@pytest.mark.parametrize(
    "coding",
    [
        replace(DepthCoding.between(3, 40, 0, 65535), axis="world", bits=16),
        DepthCoding(0.001, metric=True, bits=16),
        DepthCoding(0.5, invalid=0, bits=16),
        DepthCoding.relative("reversed", 16),
    ],
)
def test_encoding_gives_back_the_codes(coding):
    values = np.random.default_rng(0).integers(0, 65536, (20, 30), np.uint16)
    values[0, :2] = 0, 65535
    camera = pinhole((30, 20), center=(1, 0, -2), turn=(0.1, 0.3, 0))
    assert np.array_equal(coding.encode(decode(coding, values, camera)).values, values)


def test_smaller_depth_is_enlarged_without_mixing_in_the_unknown():
    view = decode(DepthCoding(invalid=0), np.array([[0, 8], [4, 4]], np.uint8), size=(4, 4))
    assert view.inverse_depth[0, 2:].tolist() == [8, 8]
    assert view.depth_holes[0].tolist() == [True, True, False, False]


def test_depth_of_another_shape_is_refused():
    with pytest.raises(DibrError, match=r"4x8.*8x4"):
        decode(DepthCoding(), np.zeros((8, 4), np.uint8), size=(8, 4))
