import numpy as np
import pytest

from dibr_engine import stereo
from dibr_engine.quality.holes import disocclusions, largest_hole
from support import box_scene, write_pictures


@pytest.mark.parametrize("turns", range(4))
def test_a_ragged_strip_along_any_edge_is_no_disocclusion(turns):
    inner = np.zeros((40, 60), bool)
    inner[10:30, 30:36] = True
    holes = inner | (np.arange(60) < 3 + np.arange(40)[:, None] // 5)
    assert np.array_equal(disocclusions(np.rot90(holes, turns)), np.rot90(inner, turns))


def test_a_disocclusion_that_reaches_the_edge_loses_only_its_end():
    holes = np.zeros((40, 60), bool)
    holes[10:, 30:34] = True
    assert np.array_equal(disocclusions(holes), holes & (np.arange(40) < 36)[:, None])


def test_the_holes_of_a_warp_fall_into_the_strip_and_the_shadow_of_the_box(tmp_path):
    rgb, depth = box_scene(near=10, far=2)
    files = write_pictures(tmp_path / "color", [rgb]), write_pictures(tmp_path / "depth", [depth.astype(np.uint8)])
    holes = next(stereo(*files, keep="left", disparity_scale=1, warp="plain")).eyes["right"].holes
    assert holes.sum() == 2 * 40 + 8 * 20
    assert disocclusions(holes).sum() == largest_hole(holes) == 8 * 20
