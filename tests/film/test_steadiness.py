"""The range of depth, the convergence and the bars, from frame to frame."""

import numpy as np
import pytest

from dibr_engine import inspect, stereo, stereo_pair
from dibr_engine.film.bars import Bars
from dibr_engine.view import Picture
from ffmpeg import ffmpeg
from support import BLUE, RED, box_scene, red_columns, texture, write_pictures, write_video


def convert(tmp_path, pictures, depths, **options):
    np.save(tmp_path / "d.npy", np.float32(depths))
    return stereo(write_video(tmp_path / "c.mkv", pictures, stored="bgr0"), tmp_path / "d.npy", **options)


def shifts(tmp_path, pictures, depths, **options):
    """How far the box moves to the left."""
    job = convert(tmp_path, pictures, depths, **{"strength": 20, "convergence": 0, "keep": "left"} | options)
    return np.array([40 - red_columns(result.eyes["right"].rgb)[0] for result in job])


def test_snowflakes_near_the_lens_leave_the_range_alone(tmp_path):
    rgb, depth = box_scene(100, 0)
    depths = np.stack([depth] * 8)
    depths[2:5, 1:6, 80:86], depths[6, 34:38, 5:9] = 900, 5000
    assert shifts(tmp_path, [rgb] * 8, depths).tolist() == [20] * 8


def test_a_small_thing_alone_in_the_sky_still_stands_out():
    rgb, depth = np.full((360, 640, 3), BLUE, np.uint8), np.zeros((360, 640), np.uint8)
    rgb[100:112, 300:312], depth[100:112, 300:312] = RED, 200
    assert red_columns(stereo_pair(rgb, depth, strength=2.5, convergence=0, keep="left")[1], 105)[0] == 300 - 16


def test_the_range_moves_smoothly_within_a_shot(tmp_path):
    rgb, depth = box_scene(100, 0)
    depths = np.stack([depth] * 200)
    depths[3:70, 34:, 70:] = 200  # Something twice as near comes and goes.
    moves = shifts(tmp_path, [rgb] * 200, depths)
    assert (moves[2], moves[69], moves[-1]) == (20, 10, 20)
    assert np.abs(np.diff(moves)).max() <= 2
    assert moves[69 + 25] == round(20 * 100 / (100 + 100 / np.e))  # A second later, 1 - 1/e of the way back.


def test_the_strength_is_never_exceeded_while_the_range_widens(tmp_path):
    rgb = box_scene()[0]
    assert shifts(tmp_path, [rgb] * 4, [box_scene(near, 0)[1] for near in (100, 400, 9000, 9000)]).tolist() == [20] * 4


def two_shots():
    """Eight frames of the box before each of two walls."""
    (rgb, depth), walls = box_scene(1, 0), [texture(40, 100, seed) * np.uint8([0, 1, 1]) for seed in (1, 2)]
    walls[1] = 255 - walls[1] // 3 - np.uint8([255, 0, 0])
    return [np.where(depth[..., None] > 0, rgb, wall) for wall in walls for _ in range(8)]


def test_the_range_starts_afresh_at_a_cut(tmp_path):
    depths = [box_scene(200, 0)[1]] * 8 + [box_scene(60, 50)[1]] * 8
    assert shifts(tmp_path, two_shots(), depths).tolist() == [20] * 16


def test_auto_convergence_follows_the_subject_smoothly_and_jumps_at_a_cut(tmp_path):
    def depth(subject):
        values = np.zeros((40, 100))
        values[8:32, 30:70], values[36:] = subject, 100
        return values

    depths = [depth(30)] * 4 + [depth(80)] * 4 + [depth(60)] * 8
    moves = shifts(tmp_path, two_shots(), depths, convergence="auto")
    assert moves[:4].tolist() == [0] * 4 and moves[8:].tolist() == [0] * 8
    assert 10 == moves[4] > moves[7] >= 8  # The screen sets off after the subject, which has stepped forward.


def framed(picture, rows=0, columns=0):
    out = np.zeros_like(picture)
    window = np.s_[rows : len(out) - rows, columns : out.shape[1] - columns]
    out[window] = picture[window]
    return out


def sloping(rows=0, columns=0, junk=0):
    """An estimator makes something up for the bars."""
    depth = np.tile(np.linspace(1, 2, 120)[:, None], 200)
    return np.where(framed(np.ones_like(depth), rows, columns), depth, junk)


def test_bars_that_change_between_shots_stay_black_and_straight(tmp_path):
    bars = [(16, 0)] * 3 + [(0, 30)] * 3 + [(0, 0)] * 3 + [(10, 20)] * 3
    pictures = [framed(texture(120, 200, sum(each)), *each) for each in bars]
    results = convert(tmp_path, pictures, [sloping(*each, junk=50) for each in bars], strength=8)
    for result, picture in zip(results, pictures, strict=True):
        for eye in result.eyes.values():
            assert np.array_equal(eye.rgb.any(axis=2), picture.any(axis=2))
            assert not np.array_equal(eye.rgb, picture)


def test_the_depth_of_bars_is_kept_out_of_the_range():
    picture = framed(texture(120, 200), 16)
    pairs = [stereo_pair(picture, sloping(16, junk=junk), strength=8) for junk in (0, 1.5, 50)]
    assert np.array_equal(pairs[0], pairs[1]) and np.array_equal(pairs[0], pairs[2])


def test_a_subtitle_in_a_bar_stays_on_the_screen(tmp_path):
    picture = framed(texture(120, 200), 20)
    picture[106:113, 60:140:3] = 255
    for eye in stereo_pair(picture, sloping(20, junk=50), strength=8):
        assert np.array_equal(eye[100:], picture[100:])


def test_bars_are_found_after_compression(tmp_path):
    frames = write_pictures(tmp_path / "c", [framed(texture(120, 200, i), 14) for i in range(3)]) / "%03d.png"
    ffmpeg("-i", frames, "-crf 26 -pix_fmt yuv420p", tmp_path / "c.mp4")
    np.save(tmp_path / "d.npy", [sloping(14)] * 3)
    assert inspect(tmp_path / "c.mp4", tmp_path / "d.npy")["Bars"] == "top 14, bottom 14, left 0, right 0"


@pytest.mark.parametrize(
    "light",
    [
        lambda y, x: np.exp(-(y**2 + x**2) / 1000),  # A lamp in the night.
        lambda y, x: (y > -20) + 0 * x,  # A black sky.
        lambda y, x: np.hypot(y, x) < 40,  # The moon.
        lambda y, x: 0.02 + 0 * (x + y),
    ],
)
def test_a_dark_scene_is_no_bar(tmp_path, light):
    picture = (texture(120, 200) * light(*np.ogrid[-60:60, -100:100])[..., None]).astype(np.uint8)
    np.save(tmp_path / "d.npy", sloping())
    assert inspect(write_pictures(tmp_path / "c", [picture]), tmp_path / "d.npy")["Bars"] == "none"


def test_bars_last_through_a_fade(tmp_path):
    pictures = [(framed(texture(120, 200), 0, 30) * 0.8**i).astype(np.uint8) for i in range(20)]
    for result in convert(tmp_path, pictures, [sloping(0, 30)] * 20, strength=8):
        assert not result.eyes["left"].rgb[:, :30].any() and not result.eyes["left"].rgb[:, 170:].any()


def bars_of(pictures):
    bars = Bars()
    return [(bars := bars.following(Picture.from_rgb(each))).rows for each in pictures]


@pytest.mark.parametrize("light", [1, 0.02])
@pytest.mark.parametrize("caption", [np.s_[94:112, 30:170:3], np.s_[94:106, 60:140]])
def test_a_caption_across_a_bar_s_edge_leaves_the_bars(caption, light):
    plain = framed(texture(120, 200), 20)
    captioned = plain.copy()
    captioned[60:] = captioned[60:] * light
    captioned[caption] = 255
    assert bars_of([plain, captioned, plain]) == [(20, 20)] * 3
    assert light < 1 or bars_of([captioned]) == [(20, 20)]


def test_a_logo_may_touch_the_outer_edge():
    picture = framed(texture(120, 200), 20)
    picture[:12, 170:190] = 255
    assert bars_of([picture]) == [(20, 20)]


def test_bars_may_differ_in_thickness():
    picture = framed(texture(120, 200), 10)
    picture[-36:] = 0
    assert bars_of([picture]) == [(10, 36)]
