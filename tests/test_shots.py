import itertools

import cv2
import numpy as np
import pytest

from dibr_engine import Picture, stereo
from dibr_engine.io.reading import open_clip
from dibr_engine.shots import Shots
from support import box_scene, texture, write_video

FIRST, SECOND = (cv2.resize(texture(150, 300, seed), None, fx=3, fy=3) for seed in (1, 2))


def numbers(frames):
    shots = Shots()
    return [shots.number(Picture.from_rgb(frame[:240, :320].astype(np.uint8))) for frame in frames]


def test_a_cut_starts_a_shot():
    assert numbers([FIRST, FIRST, SECOND, FIRST, FIRST]) == [0, 0, 1, 2, 2]


def test_fast_pans_zooms_fades_and_flashes_do_not():
    pan = [FIRST[5 * i :, 25 * i :] for i in range(8)]
    zoom = [cv2.resize(FIRST, None, fx=1.04**i, fy=1.04**i) for i in range(8)]
    light = [(FIRST * gain).clip(0, 255) for gain in (1, 1.8, 1, 0.5, 0.1, 0, 0.3, 1)]
    assert [max(numbers(frames)) for frames in (pan, zoom, light)] == [0, 0, 0]


def test_another_scene_after_black_does():
    assert numbers([FIRST, 0 * FIRST, 0 * FIRST, SECOND]) == [0, 0, 0, 1]


def test_the_depth_range_restarts(tmp_path):
    box = box_scene(60000, 1000)
    colors = [np.where(box[1][..., None] > 5000, box[0], texture(40, 100, seed) * [0, 1, 1]) for seed in (0, 1)]
    color = write_video(tmp_path / "c.mkv", np.uint8(colors))
    depth = write_video(tmp_path / "d.mkv", np.uint16([box[1], box[1] / 10]), "gray16le", "gray16le")
    job = stereo(color, depth, strength=10, convergence=0, keep="left", layout="right", warp="plain")
    assert [np.flatnonzero(each.rgb[20, :, 0] > 150)[0] for each in job] == [30, 30]


@pytest.mark.parametrize("name", ["clips/robot-color.mp4", "stage-dolly/left.mp4", "tum-fr1-rpy/rgb"])
def test_real_shots_are_whole_and_real_scenes_are_apart(data, name):
    shots, clip = Shots(), open_clip(data / name)
    assert {shots.number(frame.color()) for frame in clip.read(range(clip.count()))} == {0}
    stills = itertools.chain(data.glob("middlebury/*/view1.png"), data.glob("nyu/test/color/*"))
    found = [shots.number(Picture.from_rgb(cv2.imread(str(path)))) for path in sorted(stills)]
    assert found == list(range(1, len(found) + 1))


def test_bars_do_not_hide_a_cut():
    frames = [np.pad(picture[:240, :100], ((0, 0), (110, 110), (0, 0))) for picture in (FIRST, FIRST, SECOND)]
    assert numbers(frames) == [0, 0, 1]
