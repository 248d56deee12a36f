import numpy as np

from dibr_engine import Camera
from dibr_engine.warp import warp
from support import view_of

SIZE = (200, 40)


def flat(code, disparity, x, dtype=np.uint8):
    return view_of(np.full((40, 200, 3), code, dtype), disparity, Camera.frontal(SIZE, x=x))


def test_sources_are_weighted_by_proximity():
    view = warp([flat(100, 20, 0), flat(200, 20, 1)], Camera.frontal(SIZE, x=0.25), plain=True)
    assert view.rgb[20, [0, 100, 199], 0].tolist() == [100, 125, 200]
    assert not view.holes.any()


def test_three_sources():
    view = warp([flat(30, 5, -1), flat(90, 5, 1), flat(250, 5, 2)], Camera.frontal(SIZE), plain=True)
    assert view.rgb[20, 100, 0] == (30 + 90 + 250 / 2) / 2.5


def test_the_nearer_surface_wins():
    view = warp([flat(100, 2, 0), flat(200, 40, 1)], Camera.frontal(SIZE, x=0.25))
    assert (view.rgb[20, 100, 0], view.inverse_depth[20, 100]) == (200, 40)


def test_a_difference_in_exposure_leaves_no_seam():
    view = warp([flat(100, 40, 0), flat(108, 40, 1)], Camera.frontal(SIZE, x=0.5))
    assert (view.rgb == 104).all()


def test_sources_of_different_bit_depths():
    view = warp([flat(100, 20, 0), flat(100 * 257, 20, 1, np.uint16)], Camera.frontal(SIZE, x=0.5))
    assert (view.rgb == 100).all()


def test_at_a_source_the_view_is_that_source():
    view = warp([flat(200, 90, 1), flat(100, 20, 0)], Camera.frontal(SIZE))
    assert (view.rgb == 100).all()
