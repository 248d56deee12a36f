import cv2
import numpy as np
import pytest
from skimage.data import stereo_motorcycle

from dibr_engine import DibrError, fill, stereo, stereo_pair
from support import box_scene, film, psnr, red_columns, texture


def disparity(rgb, depth, row=20, **options):
    """The box's left-eye column less its right-eye one: positive is crossed."""
    left, right = stereo_pair(rgb, depth, **options)
    return red_columns(left, row)[0] - red_columns(right, row)[0]


@pytest.mark.parametrize(("convergence", "expected"), [(0, 8), (0.5, 4), (1, 0)])
def test_near_things_have_crossed_disparity(convergence, expected):
    assert disparity(*box_scene(), strength=8, convergence=convergence) == expected


def test_far_things_lie_behind_the_screen():
    rgb = texture(40, 100)
    left, right = stereo_pair(rgb, box_scene()[1], strength=8, convergence=1)
    assert np.array_equal(left[:5, :96], rgb[:5, 4:])
    assert np.array_equal(right[:5, 4:], rgb[:5, :96])


@pytest.mark.parametrize(
    ("near", "far", "kind"),
    [(1e-4, 1e-5, "inverse"), (9e8, 3e8, "inverse"), (-3, -9, "inverse"), (1, 50, "metric"), (10, 200, "reversed")],
)
def test_depth_of_any_scale_and_kind(near, far, kind):
    assert disparity(*box_scene(near, far), strength=8, convergence=0, depth_kind=kind) == 8


@pytest.mark.parametrize(("keep", "index"), [("left", 0), ("right", 1)])
def test_a_kept_eye_is_the_input_and_the_other_moves_all_the_way(keep, index):
    rgb, depth = box_scene()
    assert np.array_equal(stereo_pair(rgb, depth, keep=keep)[index], rgb)
    assert disparity(rgb, depth, strength=8, convergence=0, keep=keep) == 8


def test_true_disparity_ignores_strength_and_convergence():
    assert disparity(*box_scene(40, 8), disparity_scale=4, strength=1, convergence=1) == 10


@pytest.mark.parametrize(
    ("depth", "strength"), [(box_scene()[1], 0), (np.full((40, 100), 3), 2), (np.full((40, 100), np.nan), 2)]
)
def test_nothing_moves_without_strength_or_relief(depth, strength):
    rgb = texture(40, 100).astype(np.uint16) * 201
    assert all(np.array_equal(eye, rgb) for eye in stereo_pair(rgb, depth, strength=strength))


def test_unknown_depth_stays_out_of_the_range():
    rgb, depth = box_scene(110, 100)
    depth[0, :3] = 0, np.nan, np.inf
    before = depth.copy()
    assert disparity(rgb, depth, strength=8, convergence=0, invalid=0) == 8
    assert np.array_equal(depth, before, equal_nan=True)


@pytest.mark.parametrize("warp", ["full", "plain"])
@pytest.mark.parametrize(("near", "far", "kind"), [(110, 100, "inverse"), (2, 9, "metric")])
def test_outliers_neither_flatten_the_frame_nor_exceed_the_strength(near, far, kind, warp):
    rgb, depth = box_scene(near, far)
    depth[2:4, 20:22], depth[36, 70:73] = 6e4, 0.01
    rgb[2:4, 20:22] = rgb[36, 70:73] = 255
    right = stereo_pair(rgb, depth, strength=8, convergence=0, keep="left", depth_kind=kind, warp=warp)[1]
    assert red_columns(right)[0] == 40 - 8
    shifts = [start - np.flatnonzero(right[row, :, 0] > 230)[0] for row, start in ((2, 20), (36, 70))]
    assert sorted(shifts) == [0, 8]


def test_outliers_in_smaller_depth():
    rgb, depth = box_scene(110, 100)
    depth[3, 5:20:5] = 255
    assert disparity(rgb.repeat(5, 0).repeat(5, 1), depth, strength=4, convergence=0, row=100) == 20


def test_a_real_pair():
    left, right, true_disparity = stereo_motorcycle()
    ours, plain = (
        stereo_pair(left, true_disparity, disparity_scale=1, keep="left", warp=w)[1] for w in ("full", "plain")
    )
    assert psnr(ours, right) > max(psnr(left, right) + 9, psnr(plain, right))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda rgb, depth: stereo_pair(rgb / 255, depth), "uint8 or uint16"),
        (lambda rgb, depth: stereo_pair(rgb, rgb), r"\(H, W\)"),
        (lambda rgb, depth: stereo_pair(rgb, depth.T), "40x100"),
        (lambda rgb, depth: stereo_pair(rgb, depth, strength=np.nan), "strength"),
        (lambda rgb, depth: stereo_pair(rgb, depth, convergence=2), "convergence"),
        (lambda rgb, depth: stereo_pair(rgb, depth, keep="both"), "left, right"),
        (lambda rgb, depth: fill(rgb, depth[1:]), r"\(39, 100\)"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(DibrError, match=cause):
        call(*box_scene())


@pytest.mark.parametrize(
    ("layout", "arrange"),
    [
        ("sbs", np.hstack),
        ("tb", np.vstack),
        ("half-sbs", lambda eyes: np.hstack(eyes).reshape(40, 100, 2, 3).mean(2)),
        ("half-tb", lambda eyes: np.vstack(eyes).reshape(40, 2, 100, 3).mean(1)),
        ("left", lambda eyes: eyes[0]),
        ("right", lambda eyes: eyes[1]),
    ],
)
def test_layouts(tmp_path, layout, arrange):
    rgb, depth = texture(40, 100), box_scene()[1].astype(np.uint8)
    cv2.imwrite(str(tmp_path / "c.png"), rgb[..., ::-1])
    cv2.imwrite(str(tmp_path / "d.png"), depth)
    (result,) = stereo(tmp_path / "c.png", tmp_path / "d.png", layout=layout, strength=6)
    assert result.rgb == pytest.approx(arrange(stereo_pair(rgb, depth, strength=6)), abs=0.5)


def test_truth_scores_the_eye_that_was_made(tmp_path):
    color, depth = film(tmp_path)
    for keep, made in (("left", "right"), ("right", "left")):
        eyes = next(stereo(color, depth, truth=color, keep=keep, strength=0)).eyes
        assert (eyes[made].metrics["psnr_y"], eyes[keep].metrics["psnr_y"]) == (100, None)
