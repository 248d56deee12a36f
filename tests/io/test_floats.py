import av
import cv2
import numpy as np
import pytest

from dibr_engine import DibrError, stereo
from dibr_engine.io.reading import first_frame, open_clip
from support import box_scene, red_columns, write_video

VALUES = np.float32([[-3, 0.25, 700, np.inf], [9, np.nan, 2, 1], [5, 6, 7, 8]])


def read(path):
    return first_frame(open_clip(path)).gray().values


@pytest.mark.parametrize("ending", ["npy", "pfm", "exr"])
@pytest.mark.parametrize("name", ["d/0.{}", "d/%d.{}", "d"])
def test_depth_that_was_written_as_floats_gives_the_same_stereo(tmp_path, ending, name):
    rgb, depth = box_scene(900, 300)
    color = write_video(tmp_path / "c.mkv", [rgb] * 2, stored="bgr0")
    given = write_video(tmp_path / "d.mkv", [depth.astype(np.uint16)] * 2, "gray16le", "gray16le")
    stereo(color, given, layout="left", keep="left").save(tmp_path / "o.y4m", depth_out=tmp_path / f"d/%d.{ending}")
    path = tmp_path / name.format(ending)
    assert np.array_equal(read(path), depth)
    result = next(stereo(color, path, strength=8, convergence=0, keep="left", frames=slice(1)))
    assert red_columns(result.eyes["right"].rgb)[0] == 40 - 8


@pytest.mark.parametrize(
    ("header", "stored"),
    [
        (b"Pf\n4 3\n-0.003922\n", VALUES.astype("<f4")),
        (b"Pf \n4 3 \n1.0\n", VALUES.astype(">f4")),
        (b"PF\n4 3\n-1\n", np.dstack([VALUES] * 3)),
    ],
)
def test_pfm_is_read_from_the_bottom_and_unscaled(tmp_path, header, stored):
    (tmp_path / "d.pfm").write_bytes(header + stored[::-1].tobytes())
    assert np.array_equal(read(tmp_path / "d.pfm"), VALUES, equal_nan=True)


@pytest.mark.parametrize("stored", [VALUES[None], VALUES[..., None].astype(">f8"), np.asfortranarray(VALUES, "f2")])
def test_npy_of_any_layout(tmp_path, stored):
    np.save(tmp_path / "d.npy", stored)
    assert np.array_equal(read(tmp_path / "d.npy"), VALUES, equal_nan=True)


@pytest.mark.parametrize("precision", ["half", "float"])
def test_exr_with_three_channels(tmp_path, precision):
    values = np.nan_to_num(VALUES, posinf=4)
    context = av.CodecContext.create("exr", "w")
    context.width, context.height, context.pix_fmt, context.options = 4, 3, "gbrpf32le", {"format": precision}
    (packet,) = context.encode(av.VideoFrame.from_ndarray(np.dstack([values] * 3), format="gbrpf32le"))
    (tmp_path / "d.exr").write_bytes(bytes(packet))
    assert np.array_equal(read(tmp_path / "d.exr"), values)


def test_a_video_of_floats_is_not_clipped(tmp_path):
    path = write_video(
        tmp_path / "d.mov",
        [VALUES],
        "grayf32le",
        "grayf32le",
        codec="exr",
    )
    assert np.array_equal(read(path), VALUES, equal_nan=True)


def write_npy_header(path, shape):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("d.npy", lambda path: np.save(path, np.array([[{}, 1]])), "array of numbers, not .* object"),
        ("d.npy", lambda path: np.save(path, np.zeros((2, 5, 4, 6))), r"not \(2, 5, 4, 6\)"),
        ("d.npy", lambda path: np.save(path, VALUES.astype(complex)), "complex"),
        ("d.npy", lambda path: np.save(path, np.zeros((1, 20000))), "outside the limit"),
        ("d.npy", lambda path: write_npy_header(path, (10**6, 10**6)), "truncated"),
        ("d.npy", lambda path: path.touch(), "truncated"),
        ("d.pfm", lambda path: path.write_bytes(b"Pf\n999999 999999\n-1\n"), "outside the limit"),
        ("d.pfm", lambda path: path.write_bytes(cv2.imencode(".pfm", VALUES)[1][:-1]), "truncated"),
        ("d.exr", lambda path: path.write_text("junk"), "damaged"),
        ("d.exr", lambda path: path.touch(), "damaged"),
    ],
)
def test_an_unusable_file_is_named(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(DibrError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


def test_floats_are_not_taken_for_colour(tmp_path):
    np.save(tmp_path / "d.npy", VALUES)
    with pytest.raises(DibrError, match=r"d\.npy: only depth"):
        stereo(tmp_path / "d.npy", tmp_path / "d.npy")
