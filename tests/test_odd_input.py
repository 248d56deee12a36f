"""Odd arrays, cameras and files give a result or a `DibrError`."""

from contextlib import suppress

import cv2
import numpy as np
import pytest

from dibr_engine import Camera, DibrError, Lens, fill, open_scene, repair_depth, score_picture, stereo_pair
from dibr_engine.io.masks import open_mask, read_mask
from dibr_engine.io.reading import first_frame, open_clip
from support import texture, write_video

EXTREMES = [np.nan, np.inf, -np.inf, 1e38, -1e38, 1e-45, 0, 1, 50]
LAYOUTS = {
    "Fortran": np.asfortranarray,
    "backward": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda array: array.repeat(3, axis=1)[:, ::3],
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
}


def results(rgb, depth, holes):
    return [
        *stereo_pair(rgb, depth, strength=20, workers=1),
        fill(rgb, holes, inverse_depth=depth, workers=1),
        repair_depth(rgb, depth, filler="background", workers=1),
        score_picture(rgb, rgb[::-1], holes=holes)["psnr_y"],
    ]


def inputs(shape):
    rng = np.random.default_rng(0)
    depth = rng.choice(EXTREMES, shape).astype(np.float32)
    depth[0, 0] = 2
    return texture(*shape), depth, depth == 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_in_memory_changes_nothing(layout):
    plain = inputs((17, 23))
    np.testing.assert_equal(results(*map(LAYOUTS[layout], plain)), results(*plain))


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2)])
def test_thin_pictures_with_extreme_depth(shape):
    *pictures, depth, _ = results(*inputs(shape))
    assert {each.shape for each in pictures} == {(*shape, 3)}
    assert ((depth > 0) & (depth <= 50)).all()


@pytest.mark.parametrize("values", [np.array([0, 1e-12, 1, 1e12]), np.array([0, 1, 1 << 31, (1 << 32) - 1], np.uint32)])
@pytest.mark.parametrize("kind", ["metric", "inverse"])
def test_repaired_depth_stays_within_what_was_measured(values, kind):
    depth = np.random.default_rng(0).choice(values, (30, 30))
    repaired = repair_depth(texture(30, 30), depth, filler="background", depth_kind=kind, workers=1)
    assert values[1] <= repaired.min() and repaired.max() <= values[-1]


@pytest.mark.parametrize("holes", [[[1], [1, 2]], np.full((2, 2), "a"), np.zeros((2, 2), "i,i"), np.zeros((0, 2))])
def test_holes_that_are_no_mask(holes):
    with pytest.raises(DibrError, match="the holes"):
        fill(texture(2, 2), holes)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Camera(np.eye(3), np.eye(3, 4) * 1e308, (8, 8)),
        lambda: Camera(np.eye(3), np.column_stack([np.eye(3), [1e39, 0, 0]]), (8, 8)),
        lambda: Camera([[1], [1, 2]], np.eye(3, 4), (8, 8)),
        lambda: Camera(np.eye(3), np.eye(3, 4), (0.5, 8)),
        lambda: Camera(np.eye(3), np.eye(3, 4), (8,)),
        lambda: Lens(distortion=(1e39,)),
    ],
)
def test_cameras_that_cannot_be_used(make):
    with pytest.raises(DibrError):
        make()


def test_undistorting_a_place_that_overflows_comes_to_an_end():
    assert not Lens(distortion=(0.1,)).rays(np.full((1, 2), 1.7e308)).any()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.toml", "fps = " + "9" * 5000, "digits"),
        ("a.toml", "a = " + "[" * 5000, "recursion"),
        ("a.toml", f"calibration = '{'a' * 300}'", "too long for a file's name"),
        ("a.toml", 'calibration = "a\\u0000"', "a character that none can"),
        ("a.toml", "depth_values = {kind = 'metric', scale = 1e-45}\n[cameras.a]", "too small"),
        ("a.csv", "0,1e308,0,0,0,0", "not a number"),
        ("a.csv", "0,0,0,0,0," + "1" * 300_000 + "x", "not a number"),
        ("a.csv", "0,0,0,0,0,0" + " " * 300_000 + "x", "not a number"),
        ("a.txt", "\n" * 300_000, "none of the known formats"),
        ("a.cfg", "SourceWidth 8" + ";" * 300_000 + "x", "sourcewidth"),
        ("calib.txt", "cam0=1" + " " * 300_000 + "x", "cam1"),
    ],
    ids=lambda value: value[:20],
)
def test_text_that_overflows_or_runs_on(tmp_path, name, text, cause):
    """A search that starts again at each character of a long run would take hours."""
    (tmp_path / name).write_text(text)
    with pytest.raises(DibrError, match=f"{name}: .*{cause}"):
        open_scene(tmp_path / name)


def test_a_mask_of_floats_may_hold_anything(tmp_path):
    cv2.imwrite(str(path := tmp_path / "m.tif"), np.float32([[np.nan, -np.inf, 0, 1]])[..., None].repeat(3, 2))
    clip = open_mask(path)
    assert read_mask(clip, first_frame(clip), (4, 1)).tolist() == [[False, False, False, True]]


@pytest.mark.parametrize("ending", ["png", "jpg", "tif", "bmp", "webp", "pfm", "npy", "npz", "mp4", "mkv", "ts"])
def test_damage_never_crashes_a_decoder(tmp_path, ending):
    path, gray, rng = tmp_path / f"d.{ending}", texture(16, 16)[..., 0], np.random.default_rng(0)
    if ending in ("mp4", "mkv", "ts"):
        write_video(path, [gray] * 12, "gray", codec="h264")
    elif ending in ("npy", "npz"):
        (np.save if ending == "npy" else np.savez_compressed)(path, gray)
    else:
        cv2.imwrite(str(path), gray)
    data = np.fromfile(path, np.uint8)
    assert first_frame(open_clip(path)).gray().size == (16, 16)
    for turn in range(30):
        damaged = data.copy()
        damaged[rng.integers(len(data), size=3)] ^= 1 << turn % 8
        path.write_bytes(damaged[: None if turn % 5 else rng.integers(len(data))].tobytes())
        with suppress(DibrError):
            clip = open_clip(path)
            assert all(each.gray().values.ndim == 2 for each in clip.read(range(clip.count())))
