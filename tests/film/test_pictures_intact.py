"""Times, colour tags and pixels come out as they went in."""

import re
from fractions import Fraction

import av
import numpy as np
import pytest

from dibr_engine import DibrError, stereo
from ffmpeg import decoded, ffmpeg, first_frame, picture_stream, starts
from support import psnr, read_video, texture, write_pictures, write_video

HDR10 = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=1000,400"


def make(path, options="", count=12, size=(96, 64), rate="25"):
    ffmpeg(f"-f lavfi -i testsrc=size={size[0]}x{size[1]}:rate={rate} -frames:v {count} {options}", path)
    return path


@pytest.mark.parametrize(("ending", "written"), [(".mkv", ".mkv"), (".mp4", ".mp4"), (".mp4", ".mkv"), (".ts", ".mov")])
@pytest.mark.parametrize(
    ("rate", "options"),
    [
        ("30000/1001", ""),
        ("25", "-output_ts_offset 3.5"),
        ("25", "-vf settb=1/1000,setpts=N*N*7+N*20 -fps_mode passthrough -enc_time_base 1:1000"),
    ],
    ids=["ntsc", "late", "variable"],
)
def test_every_frame_keeps_its_time(tmp_path, depth_for, ending, written, rate, options):
    video = make(tmp_path / f"in{ending}", f"{options} -c:v libx264 -pix_fmt yuv420p", rate=rate)
    stereo(video, depth_for(12)).save(out := tmp_path / f"out{written}")
    assert len(starts(video)) == 12
    assert starts(out) == pytest.approx(starts(video), abs=6e-4)
    assert [frame.time for frame in read_video(out)] == pytest.approx(starts(video), abs=6e-4)
    if not options:
        assert picture_stream(out)["r_frame_rate"] == rate


def test_an_excerpt_starts_at_zero_with_the_right_frames(tmp_path, depth_for):
    video = make(tmp_path / "in.mp4", "-c:v libx264 -g 10 -pix_fmt yuv420p", count=60)
    stereo(video, depth_for(60), frames=slice(33, 38), strength=0, layout="left").save(tmp_path / "o.mkv", codec="ffv1")
    assert starts(tmp_path / "o.mkv") == pytest.approx(np.arange(5) / 25)
    assert np.array_equal(decoded(tmp_path / "o.mkv"), decoded(video).reshape(60, -1)[33:38].ravel())


@pytest.mark.parametrize("size", [(96, 64), (97, 63)])
@pytest.mark.parametrize("stored", ["yuv420p", "yuv422p10le", "yuv444p", "yuv420p12le", "bgr0", "gbrp16le"])
def test_at_strength_zero_a_lossless_codec_gives_the_input_back(tmp_path, depth_for, stored, size):
    video = make(tmp_path / "in.mkv", f"-vf format={stored},noise=alls=20 -pix_fmt {stored} -c:v ffv1", 3, size)
    for layout in "right", "sbs":
        stereo(video, depth_for(3, size), strength=0, layout=layout).save(tmp_path / f"{layout}.mkv", codec="ffv1")
    assert picture_stream(tmp_path / "right.mkv")["pix_fmt"] == stored
    assert np.array_equal(decoded(tmp_path / "right.mkv"), decoded(video))
    plane = "-vf extractplanes=" + ("y" if "yuv" in stored else "g")
    pairs = decoded(tmp_path / "sbs.mkv", plane).reshape(3 * size[1], 2, -1)
    assert (pairs == decoded(video, plane).reshape(3 * size[1], 1, -1)).all()


@pytest.mark.parametrize(
    ("codec", "name"), [(None, "o.mp4"), ("hevc", "o.mkv"), ("prores", "o.mov"), ("ffv1", "o.mkv")]
)
@pytest.mark.parametrize("layout", ["left", "tb", "half-sbs", "interlaced"])
def test_odd_sizes_work_in_every_codec(tmp_path, depth_for, codec, name, layout):
    video = make(tmp_path / "in.mkv", "-c:v ffv1 -pix_fmt yuv420p", 2, (97, 63))
    job = stereo(video, depth_for(2, (97, 63)), layout=layout)
    job.save(tmp_path / name, codec=codec)
    expected, stream = next(job).rgb, picture_stream(tmp_path / name)
    assert (stream["height"], stream["width"]) == expected.shape[:2]
    assert psnr(decoded(tmp_path / name, "-pix_fmt rgb24").reshape(2, *expected.shape)[0], expected) > 30


@pytest.mark.parametrize("name", ["o.mkv", "o.mp4"])
@pytest.mark.parametrize(
    "tags",
    [
        "-pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv",
        "-pix_fmt yuv420p -colorspace bt470bg -color_primaries bt470bg -color_trc gamma28 -color_range tv",
        "-pix_fmt yuvj420p -colorspace smpte170m -color_primaries smpte432 -color_trc iec61966-2-1 -color_range pc",
        "-pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67 -color_range tv",
    ],
)
def test_colour_tags_survive(tmp_path, depth_for, tags, name):
    video = make(tmp_path / "in.mp4", f"-c:v libx264 {tags}", 2)
    stereo(video, depth_for(2)).save(tmp_path / name)
    before, after = picture_stream(video), picture_stream(tmp_path / name)
    for key in "pix_fmt", "color_range", "color_space", "color_transfer", "color_primaries":
        assert after[key] == before[key]
    before, after = read_video(video)[0], read_video(tmp_path / name)[0]
    for key in "color_range", "colorspace", "color_trc", "color_primaries":
        assert getattr(after, key) == getattr(before, key)


@pytest.mark.parametrize(("codec", "name"), [(None, "o.mkv"), (None, "o.mp4"), ("h264", "o.mp4")])
def test_hdr10_keeps_its_bits_and_light_levels(tmp_path, depth_for, codec, name):
    tags = "-pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084"
    video = make(tmp_path / "in.mkv", f"-c:v libx265 -x265-params log-level=none:{HDR10} {tags}", 3)
    stereo(video, depth_for(3)).save(out := tmp_path / name, codec=codec)
    stream = picture_stream(out)
    assert (stream["codec_name"], stream["pix_fmt"]) == (codec or "hevc", "yuv420p10le")
    assert stream["color_transfer"] == "smpte2084"
    assert (stream["codec_tag_string"] == "hvc1") == (name == "o.mp4" and not codec)

    def levels(path):
        return [each for each in first_frame(path)["side_data_list"] if {"max_content", "red_x"} & each.keys()]

    if not codec:  # Debian's ffprobe reads them from HEVC only.
        assert len(levels(video)) == 2 and levels(out) == levels(video)
    before, after = read_video(video)[0].side_data, read_video(out)[0].side_data
    for kind in "MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL":
        assert bytes(after.get(kind)) == bytes(before.get(kind))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_film_is_converted_upright(tmp_path, depth_for, degrees):
    flat = make(tmp_path / "flat.mp4", "-c:v libx264 -pix_fmt yuv420p", 2)
    with av.open(str(flat)) as source, av.open(str(video := tmp_path / "in.mp4"), "w") as file:
        stream = file.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                file.mux(packet)
    size = (96, 64) if degrees == 180 else (64, 96)
    stereo(video, depth_for(2, size), strength=0, layout="left").save(tmp_path / "o.mkv", codec="ffv1")
    assert not np.array_equal(decoded(video), decoded(flat))
    assert np.array_equal(decoded(tmp_path / "o.mkv"), decoded(video))


@pytest.mark.parametrize(("name", "codec"), [("o.mp4", None), ("o.mkv", None), ("o.mkv", "ffv1"), ("o.mov", "prores")])
def test_pixel_aspect_survives(tmp_path, depth_for, name, codec):
    video = make(tmp_path / "in.mkv", "-vf setsar=4/3 -c:v libx264 -pix_fmt yuv420p", 2)
    stereo(video, depth_for(2, (128, 64))).save(tmp_path / name, codec=codec)
    assert picture_stream(tmp_path / name)["sample_aspect_ratio"] == "4:3"
    with av.open(str(tmp_path / name)) as file:
        assert file.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_quality_trades_size_for_error(tmp_path, depth_for, codec):
    video = write_video(tmp_path / "in.mkv", [np.roll(texture(64, 96), i, axis=1) for i in range(6)])
    errors, sizes = [], []
    for quality in 0, None, 35:
        out = tmp_path / f"{quality}.mp4"
        stereo(video, depth_for(6), strength=0, layout="left").save(out, codec=codec, quality=quality)
        errors.append(np.mean(np.square(decoded(out) - decoded(video).astype(float))))
        sizes.append(out.stat().st_size)
    assert errors[0] == 0 and errors[1] < 255**2 / 10**4 < errors[2]  # The default holds 40 dB.
    assert sizes == sorted(sizes, reverse=True)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("o.mp4", {"codec": "ffv1"}, "o.mp4: for ffv1, end the name in .mkv"),
        ("o.y4m", {"quality": 20}, "o.y4m: for a quality"),
        ("o.mkv", {"codec": "ffv1", "quality": 20}, "ffv1 has no setting for quality"),
        ("o.mkv", {"quality": 52}, "not 52"),
        ("o.mkv", {"codec": "divx"}, "h264, hevc"),
    ],
)
def test_a_codec_that_does_not_suit_is_refused(tmp_path, depth_for, name, options, cause):
    job = stereo(write_pictures(tmp_path / "in", [texture(64, 96)] * 2), depth_for(2))
    with pytest.raises(DibrError, match=re.escape(cause)):
        job.save(tmp_path / name, **options)
    assert not (tmp_path / name).exists()
