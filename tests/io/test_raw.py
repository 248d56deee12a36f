"""Raw YUV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibr_engine import DibrError, score, stereo
from dibr_engine.io.raw_format import RawFormat
from dibr_engine.io.reading import open_clip
from ffmpeg import ffmpeg
from mpeg import planes, write_yuv
from support import run_dibr, texture


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("v0_texture_4096x2048_yuv420p10le", ((4096, 2048), "420", 10)),
        ("v7_4096_2048_0_8_1000_0_420_10b", ((4096, 2048), "420", 10)),
        ("Poznan_Street_00_1920x1088_depth_cf400_16bps", ((1920, 1088), "400", 16)),
        ("Kimono_1920X1080_24_8bit_P444", ((1920, 1080), "444", 8)),
        ("depth_400x420_gray16le", ((400, 420), "400", 16)),
        ("Kinect_z0300y0420x0400", (None, None, None)),
        ("greyhound_400x300", ((400, 300), None, None)),
    ],
)
def test_names(name, expected):
    assert RawFormat.named(name) == RawFormat(*expected)


@given(
    st.tuples(st.integers(1, 9000), st.integers(1, 9000)),
    st.sampled_from(["420", "422", "444", "400"]),
    st.integers(8, 16),
)
def test_a_format_reads_back_from_its_own_name(size, sampling, bits):
    assert RawFormat.named(f"clip_{RawFormat(size, sampling, bits)}") == RawFormat(size, sampling, bits)


@pytest.mark.parametrize("stored", ["yuv420p", "yuv420p10le", "yuv420p16le", "yuv422p", "yuv444p", "yuv444p10le"])
@pytest.mark.parametrize("size", ["64x48", "33x17"])
def test_it_reads_what_ffmpeg_writes(tmp_path, stored, size):
    raw, wrapped = tmp_path / f"a_{size}_{stored}.yuv", tmp_path / "a.mkv"
    ffmpeg(f"-f lavfi -i testsrc=size={size}:d=0.12 -pix_fmt {stored} -c:v ffv1", wrapped)
    ffmpeg("-i", wrapped, f"-pix_fmt {stored}", raw)
    ours, theirs = ([each.color().color for each in open_clip(path).read(range(9))] for path in (raw, wrapped))
    assert len(ours) == 3 and np.array_equal(ours, theirs)


@pytest.mark.parametrize(("stored", "bits", "chroma"), [("gray", 8, 0), ("gray10le", 10, 0), ("yuv420p16le", 16, 2)])
def test_depth_codes_are_never_converted(tmp_path, stored, bits, chroma):
    codes = np.linspace(0, 2**bits - 1, 256).astype(int).reshape(16, 16)
    path = write_yuv(tmp_path / f"d_16x16_{stored}.yuv", [[codes, *[np.zeros((8, 8))] * chroma]], bits)
    gray = next(open_clip(path).read([0])).gray()
    assert np.array_equal(gray.values, codes) and (gray.bits, gray.full_range) == (bits, True)


@pytest.mark.parametrize(
    ("name", "bits", "advice"),
    [
        ("a.yuv", 8, "does not state its size.*looks like 1024x768,yuv420p, in 3 frames"),
        ("a_1920x1080.yuv", 8, r"holds 1\.138 frames.*looks like 1024x768,yuv420p, in 3 frames"),
        ("a_1280x720.yuv", 10, "looks like 1024x768,yuv420p10le, in 3 frames"),
    ],
)
def test_the_likely_format_is_suggested(tmp_path, name, bits, advice):
    rgb = cv2.resize(texture(96, 128), (1024, 768))
    with pytest.raises(DibrError, match=f"{name}: .*{advice}"):
        open_clip(write_yuv(tmp_path / name, [planes(np.roll(rgb, i, 1), bits) for i in range(3)], bits))


def test_too_many_bits_are_noticed(tmp_path):
    path = write_yuv(tmp_path / "a_8x8_yuv420p10le.yuv", [planes(texture(8, 8), 16)], 16)
    with pytest.raises(DibrError, match="more than 10 bits"):
        next(open_clip(path).read([0])).color()


def test_an_option_gives_the_format(tmp_path):
    color = write_yuv(tmp_path / "c.yuv", [planes(texture(40, 100), 10)] * 2, 10)
    depth = write_yuv(tmp_path / "d.yuv", [[np.indices((40, 100))[0]]] * 2)
    stereo(color, depth, yuv="100x40,yuv420p10le,gray", strength=0, layout="left").save(tmp_path / "o.yuv")
    assert (tmp_path / "o.yuv").read_bytes() == color.read_bytes()
    rows = score(color, tmp_path / "o.yuv", yuv="100x40 yuv420p10le", equirectangular=True)
    assert [row["ws_psnr"] for row in rows] == [100, 100]
    assert "--yuv takes a size" in run_dibr("score", color, color, "--yuv", "big", text=True).stderr
