"""Every way of storing depth gives the same views."""

import tracemalloc

import cv2
import numpy as np
import OpenEXR
import pytest

from dibr_engine import DibrError, inspect, stereo
from ffmpeg import ffmpeg
from support import box_scene, red_columns, run_dibr, texture, write_pictures, write_video

COUNT = 11
BOXES = [np.roll(box_scene()[0], 2 * i, axis=1) for i in range(COUNT)]
DEPTHS = np.stack([np.roll(box_scene(220, 20)[1], 2 * i, axis=1) for i in range(COUNT)]).astype(np.uint8)
# Three colours of each map, at 0, 128 and 255, as Matplotlib has them. Spectral runs from its blue end.
LANDMARKS = {
    "inferno": ("000004", "bc3754", "fcffa4"),
    "magma": ("000004", "b73779", "fcfdbf"),
    "viridis": ("440154", "21918c", "fde725"),
    "turbo": ("30123b", "a4fc3c", "7a0403"),
    "Spectral": ("5e4fa2", "fffebe", "9e0142"),
}


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "color.mkv", BOXES, stored="bgr0")


def assert_boxes_move(job):
    """With this strength the box moves by 8 pixels, in the frames' own order."""
    assert [red_columns(result.eyes["right"].rgb)[0] for result in job] == [32 + 2 * i for i in range(COUNT)]


def moved(*files, **options):
    return stereo(*files, strength=8, convergence=0, keep="left", **options)


@pytest.mark.parametrize("limits", ["tv", "pc"])
@pytest.mark.parametrize(
    "coding",
    [
        "libx264 -crf 12 -pix_fmt yuv420p",
        "libx264 -crf 12 -pix_fmt yuv420p10le",
        "ffv1 -pix_fmt gray",
        "ffv1 -pix_fmt gray12le",
        "ffv1 -pix_fmt yuv444p16le",
        "ffv1 -pix_fmt gray16le",
    ],
)
def test_grey_video(tmp_path, video, coding, limits):
    frames, depth = write_pictures(tmp_path / "d", DEPTHS) / "%03d.png", tmp_path / "depth.mkv"
    ffmpeg("-i", frames, f"-vf scale=out_range={limits} -color_range {limits} -c:v {coding}", depth)
    assert_boxes_move(moved(video, depth))


def write_exr(path, values, channel="Z"):
    OpenEXR.File({}, {channel: values}).write(str(path))


WRITERS = {
    "png": lambda path, values: cv2.imwrite(str(path), values * np.uint16(257)),
    "TIF": lambda path, values: cv2.imwrite(str(path), values / np.float32(255)),
    "pfm": lambda path, values: cv2.imwrite(str(path), values.astype(np.float32)),
    "exr": lambda path, values: write_exr(path, values.astype(np.float16)),
    "npy": lambda path, values: np.save(path, values / 7),
    "npz": lambda path, values: np.savez(path, depth=values, focal=np.ones(1)),
    "dpt": lambda path, values: path.write_bytes(
        b"PIEH" + np.int32([100, 40]).tobytes() + (np.float32(500) / values).tobytes()
    ),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_a_folder_in_natural_order_with_strays(tmp_path, video, ending):
    (folder := tmp_path / "depth").mkdir()
    for number, values in enumerate(DEPTHS, 1):
        WRITERS[ending](folder / f"frame{number}.{ending}", values)
    for stray in "Thumbs.db", ".DS_Store", f"._frame3.{ending}", "notes.txt", "cover.jpg", f"preview.{ending}":
        (folder / stray).write_text("junk")
    assert_boxes_move(moved(video, folder))


@pytest.mark.parametrize(
    "write",
    [
        lambda path: np.save(path.with_suffix(".npy"), DEPTHS.astype(">f4")),
        lambda path: np.save(path.with_suffix(".npy"), DEPTHS[:, None].astype(np.float16)),
        lambda path: np.savez_compressed(path, depths=DEPTHS / 255, fps=np.array(25)),
        lambda path: np.savez(path, DEPTHS[..., None]),
    ],
)
def test_a_stack(tmp_path, video, write):
    write(tmp_path / "stack")
    assert_boxes_move(moved(video, next(tmp_path.glob("stack.*"))))


def test_a_stack_is_not_loaded_whole(tmp_path):
    np.savez_compressed(tmp_path / "d.npz", depths=DEPTHS[:1].astype(float).repeat(600, axis=0))
    job = moved(write_video(tmp_path / "c.mkv", BOXES[:1] * 600), tmp_path / "d.npz", filler="none", frames=slice(2))
    assert len(list(job)) == 2  # What is loaded once is not counted.
    tracemalloc.start()
    count = sum(1 for _ in moved(tmp_path / "c.mkv", tmp_path / "d.npz", filler="none", frames=slice(100)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 100 and peak < 600 * DEPTHS[0].size * 8 / 4


def test_an_archive_without_depth_lists_what_it_has(tmp_path, video):
    np.savez(tmp_path / "d.npz", poses=DEPTHS, masks=DEPTHS)
    with pytest.raises(DibrError, match=r"d.npz: has no array named depths or depth, only: poses, masks"):
        stereo(video, tmp_path / "d.npz")


@pytest.mark.parametrize(("packing", "axis"), [("sbs", 1), ("tb", 0)])
@pytest.mark.parametrize("paint", [lambda depth: np.dstack([depth] * 3), lambda depth: painted(depth, "inferno")])
def test_colour_and_depth_in_one_video(tmp_path, packing, axis, paint):
    frames = [np.concatenate([rgb, paint(depth)], axis) for rgb, depth in zip(BOXES, DEPTHS, strict=True)]
    assert_boxes_move(moved(write_video(tmp_path / "both.mkv", frames), packed=packing))


def test_the_white_gutter_between_packed_halves_is_left_out(tmp_path):
    gutter = np.full((40, 50, 3), 255, np.uint8)
    frames = [np.hstack([rgb, gutter, np.dstack([depth] * 3)]) for rgb, depth in zip(BOXES, DEPTHS, strict=True)]
    assert_boxes_move(moved(write_video(tmp_path / "both.mkv", frames), packed="sbs"))


def painted(depth, name):
    if name != "Spectral":
        return cv2.applyColorMap(depth, getattr(cv2, f"COLORMAP_{name.upper()}"))[..., ::-1]
    stops = np.array([list(bytes.fromhex(each)) for each in LANDMARKS[name]], np.uint8)
    return stops[np.rint(depth / 128).astype(int)]


@pytest.mark.parametrize("name", LANDMARKS)
def test_a_map_s_known_colours_are_its_ends_and_its_middle(tmp_path, name):
    colors = np.array([list(bytes.fromhex(each)) for each in LANDMARKS[name]], np.uint8)
    write_pictures(tmp_path / "d", [colors.repeat(20, axis=0)[:, None].repeat(80, axis=1)])
    write_pictures(tmp_path / "c", [texture(60, 80)])
    assert name in inspect(tmp_path / "c", tmp_path / "d")["Depth values"]
    (result,) = stereo(tmp_path / "c", tmp_path / "d", keep="left")
    assert result.eyes["left"].inverse_depth[10::20, 40] == pytest.approx([0, 128, 255], abs=1)


@pytest.mark.parametrize("name", ["inferno", "magma", "viridis", "turbo"])
@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
def test_a_compressed_colour_map_is_inverted(tmp_path, name, matrix):
    depth = np.tile(np.linspace(0, 200, 128)[:, None], 192).astype(np.uint8)
    depth[20:70, 61:130] = 255
    frames = write_pictures(tmp_path / "d", [painted(depth, name)] * 2) / "%03d.png"
    ffmpeg("-i", frames, f"-vf scale=out_color_matrix={matrix} -pix_fmt yuv420p -crf 18", tmp_path / "d.mp4")
    job = stereo(write_pictures(tmp_path / "c", [texture(128, 192)] * 2), tmp_path / "d.mp4", keep="left", warp="plain")
    error = np.abs(next(job).eyes["left"].inverse_depth - depth)
    on_the_edge = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((5, 5))) > 20
    assert np.median(error) <= 2 and error[~on_the_edge].max() < 16 and np.mean(error[on_the_edge] > 20) < 0.25


def test_a_colour_picture_is_no_depth(tmp_path, video):
    depth = write_video(tmp_path / "depth.mkv", DEPTHS, "gray", "gray")
    with pytest.raises(DibrError, match=r"color.mkv: is in colour, and in none of the maps .* swapped"):
        stereo(depth, video)


def test_real_estimators_files(data, tmp_path):
    clips = data / "clips"
    assert "inferno" in inspect(clips / "inferno-color.mp4", clips / "inferno-depth.mp4")["Depth values"]
    done = run_dibr("stereo", clips / "inferno-color.mp4", clips / "inferno-depth.mp4", "-o", tmp_path, text=True)
    assert "inferno-color_LRF_Full_SBS.mp4: 30 frames" in done.stderr
    with pytest.raises(DibrError, match="swapped"):
        stereo(clips / "inferno-depth.mp4", clips / "inferno-color.mp4")
    with pytest.raises(DibrError, match=r"ends early: 30 frames of 704x704 at 15 .* 141 frames of 720x720 at 25"):
        stereo(clips / "mismatched-color.mp4", clips / "mismatched-depth.mp4")


def test_real_renderers_files(data, tmp_path):
    image, depth = (
        data / f"formats/dpt/{a}/MPI/market_2/frame_0001.{b}" for a, b in (("image", "png"), ("depth", "dpt"))
    )
    assert "distance" in inspect(image, depth)["Depth values"]
    exr = data / "formats/exr/gl_forward_fill/depth.exr"
    (truth,) = (channel.pixels for channel in OpenEXR.File(str(exr)).channels().values())
    job = stereo(write_pictures(tmp_path / "c", [texture(*truth.shape)]), exr, disparity_scale=1e6, keep="left")
    assert np.array_equal(next(job).eyes["left"].inverse_depth, truth)


@pytest.mark.parametrize("white", [1, COUNT])
def test_a_white_frame_is_no_gutter(tmp_path, white):
    frames = [np.hstack([rgb, np.dstack([depth] * 3)]) for rgb, depth in zip(BOXES, DEPTHS, strict=True)]
    frames[:white] = [np.full_like(frames[0], 255)] * white
    assert stereo(write_video(tmp_path / "both.mkv", frames), packed="sbs").film.size == (100, 40)


def test_a_map_is_found_although_the_samples_are_flat_and_far(tmp_path):
    depths = np.zeros((60, 40, 100), np.uint8)
    depths[2] = DEPTHS[0]
    depth = write_video(tmp_path / "d.mkv", [painted(each, "inferno") for each in depths])
    results = list(stereo(write_video(tmp_path / "c.mkv", BOXES[:1] * 60), depth, keep="left"))
    assert results[2].eyes["left"].inverse_depth[20, 50] == pytest.approx(220, abs=2)


@pytest.mark.parametrize("name", ["inferno", "viridis", "turbo", "plasma"])
@pytest.mark.parametrize("window", [np.s_[40:80, 80:124], np.s_[20:100]], ids=["small subject", "bars"])
def test_a_map_is_found_beside_black(tmp_path, name, window):
    picture, video = np.zeros((120, 200, 3), np.uint8), write_video(tmp_path / "c.mkv", [texture(120, 200)])
    picture[window] = painted(np.arange(120, 240, dtype=np.uint8)[:, None].repeat(200, axis=1), name)[window]
    depth = write_video(tmp_path / "d.mkv", [picture])
    assert f"{name}, from 0 to" in inspect(video, depth, depth_kind="inverse")["Depth values"]
    picture[window] = texture(120, 200)[window]
    with pytest.raises(DibrError, match="none of the maps"):
        stereo(video, write_video(depth, [picture]))
