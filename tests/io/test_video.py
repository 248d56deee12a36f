from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from dibr_engine import DibrError, stereo
from support import box_scene, film, psnr, read_rgb, read_video, red_columns, texture, write_video


def planes(frame):
    dtype = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return [np.frombuffer(bytes(p), dtype).reshape(p.height, -1)[:, : p.width] for p in frame.planes]


def depth_video(folder, count, shape=(40, 100), **options):
    depth = cv2.resize(box_scene(200, 20)[1], shape[::-1]).astype(np.uint8)
    return write_video(folder / "depth.mkv", [depth] * count, "gray", "gray", **options)


def passed_through(color, folder, name, count, shape=(40, 100), **options):
    stereo(color, depth_video(folder, count, shape), strength=0, layout="left", **options).save(folder / name)
    return read_video(folder / name)


@pytest.mark.parametrize("stored", ["yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "yuv444p16le"])
@pytest.mark.parametrize("shape", [(40, 100), (41, 101)])
def test_pixels_that_do_not_move_keep_their_codes(tmp_path, stored, shape):
    color = write_video(tmp_path / "c.mkv", [texture(*shape, i) for i in range(2)], stored=stored)
    for ours, given in zip(passed_through(color, tmp_path, "o.y4m", 2, shape), read_video(color), strict=True):
        assert ours.format.name == stored
        assert all(np.array_equal(a, b) for a, b in zip(planes(ours), planes(given), strict=True))


def test_raw_yuv_is_the_bare_planes(tmp_path):
    color, depth = film(tmp_path, 2)
    stereo(color, depth, strength=0, layout="left").save(tmp_path / "o.yuv")
    assert (tmp_path / "o.yuv").read_bytes() == b"".join(frame.to_ndarray().tobytes() for frame in read_video(color))


@pytest.mark.parametrize("name", ["o.mp4", "o.mkv", "o.mov", "o.y4m"])
@pytest.mark.parametrize("shape", [(40, 100), (41, 101), (16, 1280)])
def test_rgb_keeps_its_colours_in_video(tmp_path, name, shape):
    cv2.imwrite(str(tmp_path / "c.png"), np.full((*shape, 3), (40, 200, 90), np.uint8))
    (frame,) = passed_through(tmp_path / "c.png", tmp_path, name, 1, shape)
    assumed = {"src_colorspace": "ITU709"} if name == "o.y4m" and shape[1] >= 1280 else {}
    assert frame.to_ndarray(format="rgb24", **assumed).mean((0, 1)) == pytest.approx((90, 200, 40), abs=2.5)
    assert (frame.height, frame.width) == shape


@pytest.mark.parametrize(
    ("width", "tags", "codes"),
    [
        (100, {}, (81, 90, 240)),
        (1280, {}, (63, 102, 240)),
        (100, {"colorspace": 1}, (63, 102, 240)),
        (100, {"colorspace": 6, "color_range": 2}, (76, 85, 255)),
    ],
)
def test_red_is_red_by_its_tags_or_else_as_players_assume(tmp_path, width, tags, codes):
    red = np.broadcast_to(np.uint8(codes)[:, None, None], (3, 40, width))
    color = write_video(tmp_path / "c.mkv", [red], "yuv444p", "yuv444p", tags=tags)
    result = next(stereo(color, depth_video(tmp_path, 1, (40, width)), strength=0))
    assert result.rgb[5, 5].tolist() == pytest.approx((255, 0, 0), abs=1)


def test_tags_bit_depth_and_pixel_aspect_survive(tmp_path):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": 16, "sample_aspect_ratio": Fraction(4, 3)}
    color = write_video(tmp_path / "c.mp4", [texture(40, 100)] * 2, stored="yuv420p10le", codec="libx264", tags=tags)
    frame = passed_through(color, tmp_path, "o.mp4", 2)[0]
    assert (frame.format.name, frame.colorspace, frame.color_primaries, frame.color_trc) == ("yuv420p10le", 9, 9, 16)
    with av.open(str(tmp_path / "o.mp4")) as file:
        assert file.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


@pytest.mark.parametrize("name", ["o.mp4", "o.mkv"])
def test_uneven_timestamps_survive(tmp_path, name):
    color = write_video(tmp_path / "c.mkv", [texture(40, 100)] * 5, pts=[0, 40, 55, 200, 240])
    assert [frame.time for frame in passed_through(color, tmp_path, name, 5, frames=slice(1, None))] == pytest.approx(
        [0, 0.015, 0.16, 0.2]
    )


@pytest.mark.parametrize(("pts", "lines"), [([0, 40, 80, 120, 400, 440, 900], 1), ([500, 540, 581, 620], 0)])
def test_y4m_says_once_that_it_loses_uneven_timing(tmp_path, caplog, pts, lines):
    color = write_video(tmp_path / "c.mkv", [texture(40, 100)] * len(pts), pts=pts)
    assert len(passed_through(color, tmp_path, "o.y4m", len(pts))) == len(pts)
    assert ["o.y4m" in line and "uneven timing, from frame 4" in line for line in caplog.messages] == [True] * lines


RED_601, RED_709, RED_2020 = (81, 90, 240), (63, 102, 240), (74, 97, 240)


@pytest.mark.parametrize(
    ("width", "tag", "given", "name", "written"),
    [
        (640, 6, RED_601, "o.y4m", RED_709),
        (100, 1, RED_709, "o.y4m", RED_601),
        (640, 6, RED_601, "o.yuv", RED_601),
        (1280, 1, RED_709, "o.y4m", RED_709),
        (640, 9, RED_2020, "o.y4m", RED_2020),
    ],
)
def test_y4m_has_the_matrix_that_its_size_implies(tmp_path, caplog, width, tag, given, name, written):
    red = np.broadcast_to(np.uint8(given)[:, None, None], (3, 40, width))
    color = write_video(tmp_path / "c.mkv", [red], "yuv444p", "yuv444p", tags={"colorspace": tag})
    stereo(color, depth_video(tmp_path, 1, (40, width)), strength=0).save(tmp_path / name)
    codes = np.frombuffer((tmp_path / name).read_bytes()[-2 * red.size :], np.uint8).reshape(3, -1)[:, 0]
    assert codes.tolist() == pytest.approx(written, abs=int(given != written))
    assert ("BT.2020" in caplog.text) == (tag == 9)


def test_fps(tmp_path):
    frames = passed_through(film(tmp_path)[0], tmp_path, "o.mp4", 5, fps="30000/1001")
    assert [frame.time for frame in frames] == pytest.approx(np.arange(5) * 1001 / 30000)


def oriented(path, rgb, degrees=0, mirror=False, aspect=1):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("png", 25, width=rgb.shape[1], height=rgb.shape[0], pix_fmt="rgb24")
        stream.set_display_rotation(degrees, hflip=mirror)
        stream.cctx.sample_aspect_ratio = Fraction(aspect)
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(rgb)), *stream.encode()])
    return path


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_every_orientation(tmp_path, turns, mirror):
    rgb = texture(40, 100)[..., :1].repeat(3, 2)
    shown = np.fliplr(np.rot90(rgb, turns)) if mirror else np.rot90(rgb, turns)
    path = oriented(tmp_path / "c.mov", rgb, 90 * turns, mirror)
    view = next(stereo(path, path, strength=0, layout="left")).eyes["left"]
    assert np.array_equal(view.rgb, shown)
    assert np.corrcoef(view.inverse_depth.ravel(), shown[..., 0].ravel())[0, 1] > 0.99


@pytest.mark.parametrize(("degrees", "shape", "aspect"), [(90, (100, 40), 0.5), (180, (40, 100), 2)])
def test_the_pixel_aspect_turns_with_the_picture(tmp_path, degrees, shape, aspect):
    passed_through(oriented(tmp_path / "c.mov", texture(40, 100), degrees, aspect=2), tmp_path, "o.mp4", 1, shape)
    with av.open(str(tmp_path / "o.mp4")) as file:
        assert file.streams.video[0].sample_aspect_ratio == aspect


def test_anamorphic_colour_takes_depth_of_its_shown_shape(tmp_path):
    color = oriented(tmp_path / "c.mov", box_scene()[0], aspect=2)
    result = next(stereo(color, depth_video(tmp_path, 1, (40, 200)), strength=8, convergence=0, keep="left"))
    assert red_columns(result.eyes["right"].rgb)[0] == pytest.approx(40 - 8, abs=1)
    with pytest.raises(DibrError, match="not the shape"):
        next(stereo(color, depth_video(tmp_path, 1, (40, 50))))


def test_a_rotated_video_is_read_upright(tmp_path):
    oriented(tmp_path / "c.mov", texture(40, 100), 90)
    result = next(stereo(tmp_path / "c.mov", depth_video(tmp_path, 1, (100, 40)), strength=0, layout="left"))
    assert np.array_equal(result.rgb[..., ::-1], cv2.VideoCapture(str(tmp_path / "c.mov")).read()[1])


@pytest.mark.parametrize("stored", ["nv12", "yuyv422", "gray", "rgb48le"])
def test_other_pixel_formats(tmp_path, stored):
    rgb = texture(40, 100)
    color = write_video(tmp_path / "c.nut", [rgb], stored=stored, codec="rawvideo")
    stereo(color, depth_video(tmp_path, 1), strength=0, layout="left").save(tmp_path / "o.bmp")
    assert psnr(read_rgb(tmp_path / "o.bmp"), rgb) > 40


def test_frames_are_exact_in_long_gop_video(tmp_path):
    color = write_video(tmp_path / "c.mp4", [np.roll(texture(40, 100), i, 1) for i in range(20)], codec="libx264")
    results = list(stereo(color, depth_video(tmp_path, 20), strength=0, frames=slice(-7, 15)))
    assert [result.frame for result in results] == [13, 14]
    assert np.array_equal(results[0].eyes["left"].view.color[0], planes(read_video(color)[13])[0])


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("c.mp4", "libx264", None),
        ("c.mp4", "libx264", {"movflags": "faststart"}),
        ("c.mkv", "ffv1", None),
        ("c.y4m", "rawvideo", None),
        ("c.avi", "mjpeg", None),
    ],
)
def test_a_truncated_video_is_refused_before_rendering(tmp_path, name, codec, options):
    stored = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    color = write_video(
        tmp_path / name, [texture(40, 100, i) for i in range(20)], stored=stored, codec=codec, options=options
    )
    depth = depth_video(tmp_path, 20)
    assert len(stereo(color, depth).frames) == 20
    color.write_bytes(color.read_bytes()[: color.stat().st_size * 2 // 3])
    with pytest.raises(DibrError, match=f"{name}: truncated"):
        stereo(color, depth)


def test_a_real_film_and_a_ray_cast_pair(data):
    assert next(stereo(data / "clips/robot-color.mp4", data / "clips/robot-depth.mp4")).rgb.shape == (480, 1280, 3)
    left, disparity, right = (data / "stage-dolly" / name for name in ("left.mp4", "disparity.mkv", "right.mp4"))
    result = next(stereo(left, disparity, truth=right, disparity_scale=256, keep="left"))
    assert result.eyes["right"].metrics["psnr_y"] > 26
