"""Which depth goes with which frame, and what is caught before rendering."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.data import stereo_motorcycle

from dibr_engine import DibrError, inspect, stereo
from support import film, read_report, run_dibr, texture, write_pictures, write_video

RATES = [Fraction(each) for each in ("12", "15", "24000/1001", "25", "30", "50", "60000/1001")]


def numbered(path, count, **timing):
    """Depth whose every frame holds its own number."""
    return write_video(path, [np.full((16, 16), i, np.uint8) for i in range(count)], "gray", "gray", **timing)


def chosen(color, depth, **options):
    job = stereo(color, depth, disparity_scale=1000, keep="left", layout="left", filler="none", **options)
    return [int(result.eyes["left"].inverse_depth[0, 0]) for result in job]


@given(st.sampled_from(RATES), st.sampled_from(RATES), st.integers(0, 9))
def test_each_frame_gets_the_depth_that_is_nearest_in_time(tmp_path_factory, ours, theirs, start):
    folder, count = tmp_path_factory.mktemp("rates"), round(theirs)
    color, depth = numbered(folder / "c.mkv", round(ours), rate=ours), numbered(folder / "d.mkv", count, rate=theirs)
    found = chosen(color, depth, frames=slice(start, None))
    ideal = np.minimum(np.arange(start, round(ours)) * float(theirs / ours), count - 1)
    assert found == pytest.approx(ideal, abs=0.5 + float(theirs) / 1000)  # Matroska counts in milliseconds.


def test_a_variable_rate_is_paired_with_a_steady_one(tmp_path):
    color = numbered(tmp_path / "c.mkv", 5, pts=[0, 40, 210, 280, 360])
    assert chosen(color, depth := numbered(tmp_path / "d.mkv", 10)) == [0, 1, 5, 7, 9]
    assert inspect(color, depth)["Pairing"] == "by time"


def test_equal_lengths_pair_frame_by_frame_whatever_their_rates(tmp_path):
    assert chosen(numbered(tmp_path / "c.mkv", 5), numbered(tmp_path / "d.mkv", 5, rate=60)) == [0, 1, 2, 3, 4]


def test_depth_that_ends_early_is_refused_with_both_files_figures(tmp_path):
    color, depth = film(tmp_path, 5, depth_count=3)
    both = r"3 frames of 100x40 at 25 a second, 0.12 s, against 5 frames of 100x40 at 25 a second, 0.20 s in .*color"
    with pytest.raises(DibrError, match=rf"depth.mkv: the depth ends early: {both}.mkv; --frames 0:3"):
        stereo(color, depth)
    assert len(list(stereo(color, depth, frames=slice(3)))) == 3


def test_depth_at_a_rate_that_makes_it_last_far_longer_is_refused(tmp_path):
    with pytest.raises(DibrError, match=r"d.mkv: the depth lasts longer: 30 frames .* against 25 frames"):
        stereo(numbered(tmp_path / "c.mkv", 25), numbered(tmp_path / "d.mkv", 30, rate=8))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda depth: depth[:, :500], "500x500, which is not the shape of the colour, 741x500$"),
        (np.rot90, "500x741.*741x500; it seems to differ in rotation"),
        (lambda depth: cv2.resize(np.rot90(depth), (518, 350)), "only when it is turned by 270 degrees"),
        (lambda depth: depth[::-1, ::-1], "only when it is turned by 180 degrees"),
        (np.fliplr, "only when it is mirrored"),
        (lambda depth: 1 / depth, "--depth-kind metric"),
        (lambda depth: 100 - depth, "--depth-kind reversed"),
    ],
)
def test_depth_that_does_not_fit_a_real_picture_is_refused(tmp_path, change, cause):
    left, _, disparity = stereo_motorcycle()
    depth = cv2.dilate(np.where(np.isfinite(disparity), disparity, 8), np.ones((3, 3)))
    color = write_pictures(tmp_path / "color", [left])
    np.save(tmp_path / "right.npy", depth)
    np.save(tmp_path / "wrong.npy", change(depth))
    assert "larger is nearer" in inspect(color, tmp_path / "right.npy")["Depth values"]
    with pytest.raises(DibrError, match=rf"wrong.npy, for .*color: .*{cause}"):
        stereo(color, tmp_path / "wrong.npy")
    if "shape" not in cause and "rotation" not in cause:
        assert len(stereo(color, tmp_path / "wrong.npy", depth_kind="inverse").frames) == 1


def test_real_depth_is_accepted_and_a_sensor_s_is_not(data):
    for scene in (data / "middlebury").iterdir():
        assert len(stereo(scene / "view1.png", scene / "disp1.png").frames) == 1
    with pytest.raises(DibrError, match=r"holes in a sensor's distances; give --depth-kind metric"):
        stereo(data / "nyu/raw/rgb_00000.jpg", data / "nyu/raw/sync_depth_00000.png")


def test_frames_without_depth_pass_through_in_2d_and_are_flagged(tmp_path, depth_for):
    pictures, depth = [texture(64, 96)] * 6, np.load(path := depth_for(6))
    depth[1], depth[2], depth[3], depth[4, 0, 0] = 0.3, np.nan, np.inf, np.nan
    np.save(path, depth)
    color = write_pictures(tmp_path / "color", pictures)
    in_2d = [np.array_equal(result.rgb, np.hstack(pictures[:2])) for result in stereo(color, path)]
    assert in_2d == [False, True, True, True, False, False]
    done = run_dibr("stereo", color, path, "-o", tmp_path / "o.mkv", "--report", tmp_path / "r.jsonl", text=True)
    assert "shown in 2D, in 3 of 6 frames" in done.stderr
    assert [row["flat"] for row in read_report(tmp_path / "r.jsonl")[1][::2]] == in_2d


def test_a_codec_s_noise_in_flat_depth_is_no_relief(tmp_path):
    noise = np.random.default_rng(0).integers(15, 18, (2, 64, 96), np.uint8)
    depth = write_video(tmp_path / "d.mkv", noise, "gray", "gray")
    result = next(stereo(write_pictures(tmp_path / "c", [texture(64, 96)] * 2), depth))
    assert np.array_equal(result.rgb, np.hstack([texture(64, 96)] * 2))


@pytest.mark.parametrize("folder", [False, True])
def test_frames_accepts_the_part_that_depth_without_times_covers(tmp_path, depth_for, folder):
    color, depth = numbered(tmp_path / "c.mkv", 5), depth_for(3, (16, 16))
    depth = write_pictures(tmp_path / "d", np.uint8(np.load(depth) * 255)) if folder else depth
    with pytest.raises(DibrError, match=r"its 3 frames.*--frames 0:3 pairs that part"):
        stereo(color, depth)
    with pytest.raises(DibrError, match=r"has 3 frames.*--frames 0:3"):
        stereo(color, depth, frames=slice(4))
    assert len(list(stereo(color, depth, frames=slice(3)))) == 3
