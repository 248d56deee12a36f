import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dibr_engine import DibrError, repair, repair_depth
from support import box_scene, read_video, run_dibr, texture, write_video

FILLERS = ["colorization", "foe", "background", "depth-dictionary"]
ACROSS_THE_EDGE = np.s_[14:26, 36:48]


def sensor(dtype=np.uint16, near=1000, far=3000):
    """The box scene, its true depth, and that with a hole across the box's left edge."""
    rgb, truth = box_scene(near, far)
    depth = truth.astype(dtype)
    depth[ACROSS_THE_EDGE] = 0
    return rgb, truth.astype(dtype), depth


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{name}.png" for name in ("color", "truth", "depth")]
    for path, picture in zip(paths, sensor(), strict=True):
        cv2.imwrite(str(path), picture)
    return paths


@pytest.mark.parametrize("filler", ["colorization", "foe"])
def test_the_depth_edge_follows_the_colour(filler):
    rgb, truth, depth = sensor()
    depth[5:35, 36:48] = 0  # With both corners, which no continuation of the depth alone could place.
    assert np.mean((np.abs(repair_depth(rgb, depth, filler=filler) / truth - 1) < 0.05)[depth == 0]) > 0.97


@pytest.mark.parametrize("filler", FILLERS)
def test_no_point_floats_unless_the_mean_is_asked_for(filler):
    _, _, depth = sensor()
    sharp = repair_depth(texture(40, 100), depth, filler=filler)
    assert not ((sharp > 1020) & (sharp < 2900)).any() and sharp.min() >= 1000


def test_the_mean_keeps_the_fillers_ramp():
    _, _, depth = sensor()
    mean = repair_depth(np.zeros((40, 100, 3), np.uint8), depth, edges="mean")
    assert ((mean > 1100) & (mean < 2500)).sum() > 50


def test_a_slanted_plane_gets_no_steps():
    truth = np.tile(1 / np.linspace(0.2, 1, 100, dtype=np.float32), (60, 1))
    depth = truth.copy()
    depth[10:50, 30:70] = np.nan
    assert repair_depth(np.zeros((60, 100, 3), np.uint8), depth) == pytest.approx(truth, rel=1e-3)


@settings(max_examples=30)
@given(
    dtype=st.sampled_from(["uint8", "uint16", "int32", "float32", "float64"]),
    kind=st.sampled_from(["metric", "inverse", "reversed"]),
    filler=st.sampled_from(FILLERS),
    shape=st.tuples(st.integers(1, 20), st.integers(1, 20)),
    seed=st.integers(0, 99),
)
def test_measurements_stay_and_the_rest_lies_in_their_range(dtype, kind, filler, shape, seed):
    rng = np.random.default_rng(seed)
    depth, unknown = rng.uniform(100, 200, shape).astype(dtype), rng.random(shape) < 0.5
    unknown[0, 0] = False
    depth[unknown] = rng.choice([0, np.nan, np.inf], unknown.sum()) if "float" in dtype else 0
    repaired = repair_depth(texture(*shape), depth, depth_kind=kind, filler=filler)
    assert repaired.dtype == dtype and np.array_equal(repaired[~unknown], depth[~unknown])
    assert depth[~unknown].min() - 1e-3 <= repaired.min() and repaired.max() <= depth[~unknown].max() + 1e-3


@pytest.mark.parametrize("filler", ["colorization", "foe"])
def test_small_depth_is_enlarged_along_the_colours_edges(filler):
    rgb, truth, _ = sensor()
    large = repair_depth(rgb, truth[2::4, 2::4], filler=filler)
    assert np.array_equal(large[2::4, 2::4], truth[2::4, 2::4])
    assert np.mean(np.abs(large / truth - 1) < 0.05) > 0.995


def test_dilation_drops_the_rim_and_large_holes_can_stay():
    rgb, truth, depth = sensor()
    depth[35, 80], depth[35, 81] = 0, 2000
    assert repair_depth(rgb, depth)[35, 81] == 2000
    assert repair_depth(rgb, depth, dilate=3)[35, 81] == 3000
    partial = repair_depth(rgb, depth, max_hole=100)
    assert partial[35, 80] and np.count_nonzero(partial == 0) == truth[ACROSS_THE_EDGE].size


def test_another_value_can_mean_unknown():
    rgb, truth, depth = sensor()
    assert np.abs(repair_depth(rgb, np.where(depth, depth, 65535), invalid=65535) / truth - 1).max() < 0.05


@pytest.mark.parametrize(
    ("depth", "options", "message"),
    [
        (np.zeros((40, 100)), {}, "no valid pixel"),
        (np.full((40, 100), np.nan), {}, "no valid pixel"),
        (np.ones((40, 50)), {}, "50x40.*100x40"),
        (np.ones((40, 100, 3)), {}, r"\(H, W\)"),
        (np.eye(40, 100), {"dilate": 5}, "dilated"),
        (np.ones((40, 100)), {"filler": "telea"}, "does not fill depth"),
    ],
)
def test_refusals(depth, options, message):
    with pytest.raises(DibrError, match=message):
        repair_depth(sensor()[0], depth, **options)


def test_the_command_writes_every_output(files, tmp_path):
    color, truth, depth = files
    names = {"-o": "out.png", "--holes": "holes.png", "--preview": "preview.png", "--uncertainty": "spread.npy"}
    words = [word for option, name in (names | {"--report": "r.jsonl"}).items() for word in (option, tmp_path / name)]
    done = run_dibr("repair", color, depth, "--truth", truth, "--filler", "foe", "--edges", "mean", *words, text=True)
    assert done.returncode == 0, done.stderr
    out, holes, spread = read(tmp_path / "out.png"), read(depth) == 0, np.load(tmp_path / "spread.npy")
    assert np.array_equal(out, repair_depth(read(color)[..., ::-1], read(depth), filler="foe", edges="mean"))
    assert out.dtype == np.uint16 and np.array_equal(read(tmp_path / "holes.png"), holes * 255)
    assert spread[holes].all() and not spread[~holes].any()
    assert read(tmp_path / "preview.png")[20, 55].argmax() == 2  # Near is red.
    row, error = json.loads((tmp_path / "r.jsonl").read_text().splitlines()[1]), (out - 1.0 * read(truth))[holes]
    assert row["depth_rmse"] == pytest.approx(np.sqrt(np.mean(error**2)))
    assert row["bad_pixels"] == pytest.approx(np.mean(np.abs(error) > 0.05 * read(truth)[holes]))


def test_video_comes_back_losslessly(tmp_path):
    rgb, _, depth = sensor()
    depths = [np.where(depth, depth + i, 0) for i in range(3)]
    write_video(tmp_path / "color.mkv", [rgb] * 3)
    write_video(tmp_path / "depth.mkv", depths, "gray16le", "gray16le")
    repair(tmp_path / "color.mkv", tmp_path / "depth.mkv").save(tmp_path / "out.mkv")
    for frame, measured in zip(read_video(tmp_path / "out.mkv"), depths, strict=True):
        assert frame.to_ndarray().all() and np.array_equal(frame.to_ndarray()[depth > 0], measured[depth > 0])


def test_float_depth_keeps_its_units(files, tmp_path):
    metres = np.where(read(files[2]), read(files[2]) / 1000, np.nan).astype(np.float32)
    np.save(tmp_path / "metres.npy", metres)
    repair(files[0], tmp_path / "metres.npy").save(tmp_path / "out.npy")
    out = np.load(tmp_path / "out.npy")
    assert np.array_equal(out[metres > 0], metres[metres > 0])
    assert out == pytest.approx(read(files[1]) / 1000, rel=0.05)
    with pytest.raises(DibrError, match=r"out\.png"):
        repair(files[0], tmp_path / "metres.npy").save(tmp_path / "out.png")


@pytest.mark.parametrize("name", ["out.mp4", "out.jpg", "out.webp", "out.bmp"])
def test_depth_never_goes_through_a_lossy_format(files, tmp_path, name):
    with pytest.raises(DibrError, match=name):
        repair(files[0], files[2]).save(tmp_path / name)
    assert sorted(tmp_path.iterdir()) == sorted(files)


def test_the_input_is_never_replaced(files):
    with pytest.raises(DibrError, match="input"):
        repair(files[0], files[2]).save(files[2], overwrite=True)


def test_a_real_kinect_frame(data):
    (result,) = repair(data / "nyu/raw/rgb_00000.jpg", data / "nyu/raw/sync_depth_00000.png")
    raw = read(data / "nyu/raw/sync_depth_00000.png")
    assert np.array_equal(result.holes, raw == 0) and np.array_equal(result.depth[raw > 0], raw[raw > 0])
    assert result.depth.min() == raw[raw > 0].min()
    # The strip above the sensor's field has no streaks: few pixels stand out from both of their neighbours.
    steps = np.diff(np.log(result.depth[:35].astype(float)))
    assert np.mean(steps[:, 1:] * steps[:, :-1] < -(0.01**2)) < 0.01


@pytest.mark.parametrize(("first", "invalid", "dtype"), [(-24, 0, np.int16), (100, 124, np.uint8)])
def test_no_filled_pixel_gets_the_value_for_unknown(first, invalid, dtype):
    ramp = np.tile(np.arange(first, first + 48, dtype=dtype), (32, 1))
    repaired = repair_depth(np.zeros((32, 48, 3), np.uint8), ramp, depth_kind="inverse", invalid=invalid)
    assert (np.abs(repaired[:, 24].astype(int) - invalid) == 1).all()


def test_double_precision_is_not_rounded_silently(files, tmp_path):
    np.save(tmp_path / "metres.npy", read(files[2]) / 1234)
    with pytest.raises(DibrError, match=r"out\.pfm.*\.npy"):
        repair(files[0], tmp_path / "metres.npy").save(tmp_path / "out.pfm")


@pytest.mark.parametrize("filler", ["background", "temporal", "depth-dictionary"])
def test_a_hole_in_a_near_surface_gets_that_surface(filler):
    rgb, depth = box_scene(1000, 3000)
    depth[16:24, 46:54] = 0
    assert repair_depth(rgb, depth, filler=filler, edges="mean")[16:24, 46:54] == pytest.approx(1000, rel=0.05)
