"""What is beyond a limit is refused by name, before memory goes into it."""

import json
import struct
import tracemalloc
import zipfile

import cv2
import numpy as np
import pytest

from dibr_engine import Camera, DibrError, fill, open_scene, render, repair_depth, score_picture, stereo_pair
from dibr_engine.camera import require_size
from dibr_engine.io import video
from dibr_engine.io.floats import encode_exr
from dibr_engine.io.pictures import read_gray
from dibr_engine.io.reading import open_clip
from dibr_engine.io.scenes import documents
from dibr_engine.jobs.choice import MAX_SOURCES, Chooser
from support import texture, write_video

WIDTH, HEIGHT, HUGE = 83, 57, 16000  # The last is within the limit of a side, but not its square.
HEADERS = {  # How each states a width and a height.
    "png": lambda w, h: struct.pack(">II", w, h),
    "jpg": lambda w, h: struct.pack(">HH", h, w),
    "bmp": lambda w, h: struct.pack("<ii", w, h),
    "tif": lambda w, h: struct.pack("<IHHII", w, 257, 3, 1, h),
    "webp": lambda w, h: struct.pack("<I", w - 1 | h - 1 << 14),
    "pgm": lambda w, h: b"%d %d" % (w, h),
    "pfm": lambda w, h: b"%d %d" % (w, h),
    "dpt": lambda w, h: struct.pack("<ii", w, h),
    "exr": lambda w, h: struct.pack("<4i", 0, 0, w - 1, h - 1),
}
POSE = "1 0 0 0 0 1 0 0 0 0 1 0"
CAMERA = f"9 0 5\n0 9 4\n0 0 1\n0 0\n{POSE}\n"
MPEG = {"Position": [0] * 3, "Rotation": [0] * 3, "Resolution": [8, 4], "Projection": "Equirectangular"}
RIGS = {  # The text for cameras of these numbers.
    "images.txt": lambda ns: "".join(f"{n} 1 0 0 0 0 0 0 1 {n}.png\n\n" for n in ns),
    "cameras.txt": lambda ns: "".join(f"{n} PINHOLE 8 8 9 9 4 4\n" for n in ns),
    "vsrs.txt": lambda ns: "".join(f"cam{n}\n{CAMERA}" for n in ns),
    "calibParams-ballet.txt": lambda ns: "".join(f"{n}\n{CAMERA}" for n in ns),
    "camera_data.txt": lambda ns: "".join(f"Frame {n}\nL {POSE} 0 0 0 1\n" for n in ns),
    "trace.csv": lambda ns: "0,0,0,0,0,0\n" * len(ns),
    "miv.json": lambda ns: json.dumps({"cameras": [{"Name": n, **MPEG} for n in ns]}),
    "transforms.json": lambda ns: json.dumps(
        {"fl_x": 9, "frames": [{"file_path": n, "transform_matrix": np.eye(4).tolist()} for n in ns]}
    ),
    "scene.toml": lambda ns: "".join(
        f"[cameras.{n}]\nsize=[8,4]\nlens='equirectangular'\ncam_from_world={np.eye(3, 4).tolist()}\n" for n in ns
    ),
}


def test_what_users_bring_is_within_the_limit():
    for size in (7680, 4320), (15360, 4320), (16384, 8192):
        require_size(size)
    with pytest.raises(DibrError, match="16384x8193 is outside the limit"):
        require_size((16384, 8193))


@pytest.mark.parametrize("ending", HEADERS)
def test_a_picture_is_refused_by_its_header(tmp_path, monkeypatch, ending):
    values = np.zeros((HEIGHT, WIDTH), np.float32 if ending in ("pfm", "dpt", "exr") else np.uint8)
    own = {"dpt": lambda: b"PIEH" + HEADERS["dpt"](WIDTH, HEIGHT) + values.tobytes(), "exr": lambda: encode_exr(values)}
    data = own[ending]() if ending in own else cv2.imencode(f".{ending}", values)[1].tobytes()
    (path := tmp_path / f"d.{ending}").write_bytes(data)
    assert read_gray(path).size == (WIDTH, HEIGHT)
    path.write_bytes(data.replace(HEADERS[ending](WIDTH, HEIGHT), HEADERS[ending](HUGE, HUGE)))
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(DibrError, match=f"d.{ending}: a picture of 16000x16000 is outside the limit"):
        read_gray(path)


def test_an_archive_is_refused_by_its_header(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "d.npz", "w") as archive:
        with archive.open("depth.npy", "w") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (HUGE, HUGE)})
        archive.filelist[0].file_size += HUGE * HUGE
    with pytest.raises(DibrError, match=r"d\.npz: a picture of 16000x16000 is outside the limit"):
        open_clip(path)


def test_a_video_is_refused_by_its_header(tmp_path):
    (path := tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n")
    with pytest.raises(DibrError, match=r"a\.y4m: .* outside the limit"):
        open_clip(path)


def growing(folder, height, width):
    parts = [
        write_video(folder / "part.h264", [texture(*shape)] * 2, codec="h264").read_bytes()
        for shape in ((16, 16), (height, width))
    ]
    (folder / "a.h264").write_bytes(b"".join(parts))
    return folder / "a.h264"


def test_a_video_that_grows_too_large_is_not_decoded(tmp_path, monkeypatch):
    path = growing(tmp_path, 200, 200)
    assert [each.color().size[0] for each in open_clip(path).read(range(4))] == [16, 16, 200, 200]
    monkeypatch.setitem(video._BOUNDED, "max_pixels", "10000")
    with pytest.raises(DibrError, match=r"a\.h264: "):
        list(open_clip(path).read(range(4)))


def test_a_video_that_grows_too_wide_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("dibr_engine.camera.MAX_SIDE", 100)
    with pytest.raises(DibrError, match=r"a\.h264: a picture of 200x16 is outside the limit"):
        [each.color() for each in open_clip(growing(tmp_path, 16, 200)).read(range(4))]


@pytest.mark.parametrize("name", RIGS)
def test_too_many_cameras(tmp_path, monkeypatch, name):
    monkeypatch.setattr(documents, "MAX_CAMERAS", 3)
    if name == "images.txt":
        (tmp_path / "cameras.txt").write_text(RIGS["cameras.txt"]([1]))
    (path := tmp_path / name).write_text(RIGS[name](range(3)))
    assert len(open_scene(path).cameras) == 3
    path.write_text(RIGS[name](range(4)))
    with pytest.raises(DibrError, match=f"{name}: has more cameras than the limit of 3"):
        open_scene(path)


def test_a_binary_model_is_refused_by_its_count(tmp_path):
    (tmp_path / "cameras.bin").write_bytes(struct.pack("<Q", 1 << 63))
    with pytest.raises(DibrError, match=r"cameras\.bin: has more cameras than the limit of 100,000"):
        open_scene(tmp_path)


@pytest.mark.parametrize("name", ["a.txt", "a.json", "a.csv", "a.toml", "a.yml"])
def test_too_much_text(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(documents.MAX_TEXT_BYTES + 1)
    with pytest.raises(DibrError, match=f"{name}: has 134,217,729 bytes, over the limit"):
        open_scene(tmp_path / name)


def test_the_points_of_a_model_may_be_more_text_than_that(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_TEXT_BYTES", 100)
    (tmp_path / "cameras.txt").write_text(RIGS["cameras.txt"]([1]))
    (tmp_path / "images.txt").write_text(RIGS["images.txt"](range(20)))
    assert len(open_scene(tmp_path / "images.txt").cameras) == 20


def test_too_many_targets_or_sources(demo):
    first, *_ = open_scene(demo).sources
    with pytest.raises(DibrError, match="1001 targets are over the limit"):
        render(demo, target=[Camera.frontal((8, 8))] * 1001)
    with pytest.raises(DibrError, match="1001 sources for one view are over the limit"):
        render(demo, [first] * 1001, first)


def test_a_large_rig_is_limited_only_in_the_sources_that_are_chosen():
    rig = {str(x): Camera.frontal((8, 8), x=x) for x in range(MAX_SOURCES + 1)}
    assert 3 <= len(Chooser(rig, 3)(rig["0"])) < 30
    with pytest.raises(DibrError, match="1001 sources for one view are over the limit"):
        Chooser(rig, len(rig))(rig["0"])


@pytest.mark.parametrize("call", [stereo_pair, fill, repair_depth, score_picture])
@pytest.mark.parametrize("huge", [0, 1])
def test_a_huge_array_is_not_copied(call, huge):
    arrays = [np.zeros((8, 8, 3), np.uint8), np.zeros((8, 8, 3) if call is score_picture else (8, 8), np.uint8)]
    arrays[huge] = np.broadcast_to(np.uint8(0), (HUGE, HUGE, *arrays[huge].shape[2:]))
    tracemalloc.start()
    try:
        with pytest.raises(DibrError, match="16000x16000 is outside the limit"):
            call(*arrays)
        assert tracemalloc.get_traced_memory()[1] < HUGE * HUGE / 4
    finally:
        tracemalloc.stop()
