"""Each format of cameras, written here from its definition, and then as people save it."""

import json
import re
import struct
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from dibr_engine import DibrError, Lens, open_scene, scene_data, write_scene
from dibr_engine.io.scenes.pose_trace import PoseTrace
from mpeg import Shot, rvs_camera, vsrs_cameras
from support import pinhole

SIZE, K1_K2_P1_P2 = (640, 480), (-0.2, 0.05, 0.001, -0.002)
TRIPLES = st.tuples(*[st.floats(-1.2, 1.2).map(lambda value: round(value, 4))] * 3)
CAMERAS = st.builds(pinhole, st.just(SIZE), st.integers(200, 2000), TRIPLES, TRIPLES)
EXAMPLE = pinhole(SIZE, 500.5, (0.25, -0.5, 1.5), (0.1, 0.2, -0.3))


def shot(camera):
    return Shot(camera.intrinsics, camera.cam_from_world[:, :3], camera.center, None, np.ones(SIZE[::-1]))


def halves(camera):
    (fx, _, cx), (_, fy, cy), _ = camera.intrinsics.tolist()
    return fx, fy, cx + 0.5, cy + 0.5


def colmap_pose(camera):
    x, y, z, w = Rotation.from_matrix(camera.cam_from_world[:, :3].copy()).as_quat().tolist()
    return w, x, y, z, *camera.cam_from_world[:, 3].tolist()


def words(*values):
    return " ".join(map(str, values))


def vsrs(folder, camera):
    (folder / "rig.txt").write_text(vsrs_cameras([shot(camera)]))
    return folder / "rig.txt", camera


def miv(folder, camera):
    (folder / "rig.json").write_text(json.dumps({"cameras": [rvs_camera("v", shot(camera), 1, 9)]}, indent=1))
    ours_from_mpeg = [[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]]
    return folder / "rig.json", replace(camera, cam_from_world=camera.cam_from_world @ ours_from_mpeg)


def colmap_text(folder, camera):
    (folder / "cameras.txt").write_text(f"# A list\n7 OPENCV {words(*SIZE, *halves(camera), *K1_K2_P1_P2)}\n")
    (folder / "images.txt").write_text(f"3 {words(*colmap_pose(camera))} 7 a.png\n1.5 2.5 -1 3.5 4.5 12\n")
    return folder / "images.txt", replace(camera, lens=Lens(distortion=K1_K2_P1_P2))


def colmap_binary(folder, camera):
    (folder / "cameras.bin").write_bytes(struct.pack("<QiiQQ8d", 1, 7, 5, *SIZE, *halves(camera), *K1_K2_P1_P2))
    image = struct.pack("<Qi7di", 1, 3, *colmap_pose(camera), 7) + b"a.png\0" + struct.pack("<Qddq", 1, 1, 2, -1)
    (folder / "images.bin").write_bytes(image)
    return folder / "images.bin", replace(camera, lens=Lens("fisheye", K1_K2_P1_P2))


def nerf(folder, camera):
    right, down, forward = camera.cam_from_world[:, :3]
    keys = ["fl_x", "fl_y", "cx", "cy", "w", "h", "k1", "k2", "p1", "p2"]
    matrix = [*np.column_stack([right, -down, -forward, camera.center]).tolist(), [0, 0, 0, 1]]
    document = dict(zip(keys, (*halves(camera), *SIZE, *K1_K2_P1_P2), strict=True))
    document["frames"] = [{"file_path": "./images/a.png", "transform_matrix": matrix}]
    (folder / "transforms.json").write_text(json.dumps(document, indent=1))
    return folder / "transforms.json", replace(camera, lens=Lens(distortion=K1_K2_P1_P2))


def opencv(folder, camera, name="stereo.yml"):
    file, pose = cv2.FileStorage(str(folder / name), cv2.FILE_STORAGE_WRITE), camera.cam_from_world
    entries = {"M1": np.eye(3), "D1": np.zeros(5), "M2": camera.intrinsics, "D2": np.array([K1_K2_P1_P2])}
    for key, value in (entries | {"R": pose[:, :3], "T": pose[:, 3:], "R1": np.eye(3)}).items():
        file.write(key, value.copy())
    file.release()
    return folder / name, replace(camera, lens=Lens(distortion=K1_K2_P1_P2))


def opencv_xml(folder, camera):
    return opencv(folder, camera, "stereo.xml")


def middlebury(folder, camera):
    matrix = "; ".join(words(*row) for row in camera.intrinsics.tolist())
    text = f"cam0=[{matrix}]\ncam1=[{matrix}]\ndoffs=0.5\nbaseline=193.5\nwidth=640\nheight=480\n"
    (folder / "calib.txt").write_text(text)
    return folder / "calib.txt", camera.posed(np.eye(3), (193.5, 0, 0))


def toml(folder, camera):
    expected = colmap_text(folder, camera)[1]
    write_scene(folder, folder / "ours.toml", overwrite=True)
    return folder / "ours.toml", expected


TEXTS = [vsrs, miv, colmap_text, nerf, opencv, opencv_xml, middlebury, toml]


def assert_last_camera(path, expected):
    *_, camera = open_scene(path, yuv="640x480").cameras.values()
    assert camera.intrinsics == pytest.approx(expected.intrinsics, abs=1e-6)
    assert camera.cam_from_world == pytest.approx(expected.cam_from_world, abs=1e-6)
    assert (camera.size, camera.lens) == (expected.size, expected.lens)


@pytest.mark.parametrize("write", [*TEXTS, colmap_binary])
@given(camera=CAMERAS)
def test_any_camera_comes_back(tmp_path_factory, write, camera):
    assert_last_camera(*write(tmp_path_factory.mktemp("rig"), camera))


HABITS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "semicolons": lambda text: text.replace(" ", ";"),
    "capitals": str.upper,
    "small letters": str.lower,
    "a title": lambda text: "Cameras of take 3\n" + text,
    "decimal commas": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("write", TEXTS)
def test_files_as_people_save_them_are_read_right_or_refused(tmp_path, write, habit):
    path, expected = write(tmp_path, EXAMPLE)
    path.write_bytes(HABITS[habit](path.read_text()).encode())
    loose = write in (vsrs, colmap_text, middlebury) and habit != "decimal commas"
    try:
        assert_last_camera(path, expected)
    except DibrError as error:
        assert path.name in str(error) and not loose and habit not in ("windows", "blank lines")


@pytest.mark.parametrize("write", [*TEXTS, colmap_binary])
@given(
    place=st.floats(0, 1),
    cut=st.integers(0, 400),
    junk=st.sampled_from([b"", b"\xff", b"9e999", b" nan ", b"-", b"\n"]),
)
def test_a_damaged_file_never_crashes_its_reader(tmp_path_factory, write, place, cut, junk):
    path, _ = write(tmp_path_factory.mktemp("rig"), EXAMPLE)
    data = path.read_bytes()
    at = int(place * len(data))
    path.write_bytes(data[:at] + junk + data[at + cut :])
    with suppress(DibrError):
        assert json.dumps(scene_data(path), allow_nan=False)


TRACE = "X,Y,Z,Yaw,Pitch,Roll\n0.5,0.25,-1.5,90,0,0\n0,0,0,0,30.5,0\n"


@pytest.mark.parametrize(
    "text",
    [
        *(HABITS[name](TRACE) for name in ("windows", "blank lines", "capitals", "a title")),
        *(TRACE.replace(",", mark) for mark in (";", "\t", ", ", " ")),
        TRACE.replace(",", ";").replace(".", ","),
        "Yaw_deg,Pitch_deg,RollDeg,PosX,Y_m,Z_m\n90,0,0,0.5,0.25,-1.5\n0,30.5,0,0,0,0\n",
        TRACE.partition("\n")[2] + ",,,,,\n",
        'Frame,"Yaw (deg)",Pitch,Roll,X,Y,Z\n0,90,0,0,0.5,0.25,-1.5\n1,0,30.5,0,0,0,0\n',
    ],
)
def test_a_pose_trace_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    trace, base = PoseTrace.read(tmp_path / "t.csv"), pinhole(SIZE, center=(1, 0, 0))
    first, second = (trace.camera(frame, base, mpeg_axes=False) for frame in (0, 1))
    assert first.center == pytest.approx([0.75, 1.5, 0.5])  # Forward, to the left, and down.
    assert first.cam_from_world[2, :3] == pytest.approx([-1, 0, 0])  # Yaw turns it left.
    assert second.cam_from_world[2, 1] == pytest.approx(np.sin(np.radians(30.5)))  # Pitch turns it down.


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TRACE.replace(".", ","), "line 2 has 9 values, not 6"),
        (TRACE.replace("90", "9O"), "line 2: '9o' is not a number"),
        (TRACE.replace(",Roll", ""), "header lacks roll"),
        (TRACE.replace("Yaw", "Yaw (rad)"), "degrees"),
        (TRACE.replace("0.5,0.25", "#N/A,0.25"), "line 2: '#n/a' is not a number"),
        (TRACE.replace("X,Y,Z,Yaw,Pitch,Roll", "a,b,c,d,e,f"), "header must name"),
        ("0,1,2,3,4,5,6\n", "line 1 has 7 values"),
        ("X,Y,Z,Yaw,Pitch,Roll\n", "has no rows"),
    ],
)
def test_a_pose_trace_that_is_unclear(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(DibrError, match=f"t.csv: .*{cause}"):
        PoseTrace.read(tmp_path / "t.csv")


@given(st.lists(st.tuples(TRIPLES, TRIPLES), min_size=1, max_size=4))
def test_any_trace_is_rz_ry_rx(tmp_path_factory, poses):
    path = tmp_path_factory.mktemp("trace") / "t.csv"
    path.write_text("".join(",".join(map(str, [*at, *np.degrees(angles).tolist()])) + "\n" for at, angles in poses))
    for camera, (at, (yaw, pitch, roll)) in zip(open_scene(path).cameras.values(), poses, strict=True):
        z, y, x = (cv2.Rodrigues(np.array(turn, float))[0] for turn in ((0, 0, yaw), (0, pitch, 0), (roll, 0, 0)))
        forward, left, up = (z @ y @ x).T
        assert camera.cam_from_world[:, :3] == pytest.approx(np.array([-left, -up, forward]), abs=1e-6)
        assert camera.center == pytest.approx(at)


def test_a_lens_that_we_lack_is_refused(tmp_path):
    (tmp_path / "cameras.txt").write_text("1 FOV 640 480 500 500 320 240 0.9\n")
    with pytest.raises(DibrError, match="FOV is not supported"):
        open_scene(tmp_path)


def test_every_real_camera_file_opens(data):
    files = [
        path
        for path in (data / "formats").rglob("*")
        if path.suffix in (".txt", ".bin", ".json", ".yml", ".xml", ".csv")
    ]
    found = {path.relative_to(data / "formats").as_posix(): scene_data(path)["cameras"] for path in files}
    assert len(found) >= 30 and all(found.values())
    assert found["colmap/5697526/sparse/0/cameras.bin"] == found["colmap/5697526/sparse/0/cameras.txt"]
    assert len(found["vsrs/keifergu/camera_parameter_files/cam_param_poznan_street.txt"]) == 18
    for camera in open_scene(
        data / "formats/vsrs/zbeyens/camera_parameter_files/cam_param_bbb_butterfly2_arc+Znear-far.txt"
    ).cameras.values():
        assert camera.project([0, 0, 0])[0] == pytest.approx([640, 384], abs=1e-3)  # The arc looks at the origin.
    left, right = list(open_scene(data / "formats/pfm/sceneflow/Sampler/Monkaa/camera_data.txt").cameras.values())[:2]
    assert right.seen_from(left)[:, 3] == pytest.approx([-1, 0, 0], abs=1e-4)


@pytest.mark.parametrize("names", [("Camera 0", "Camera 1"), ("0", "1")])
def test_vsrs_names_with_spaces_or_of_digits(tmp_path, names):
    (tmp_path / "rig.txt").write_text("".join(vsrs_cameras([shot(EXAMPLE)]).replace("param_0", each) for each in names))
    assert tuple(open_scene(tmp_path / "rig.txt").cameras) == names


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("distortion_model: equidistant\nD: [0.1, 0.2, 0, 0]", Lens("fisheye", (0.1, 0.2))),
        ("kc: [0.1, 0.2]\nrvec: [0, 0, 0]\ntvec: [1, 2, 3]", Lens(distortion=(0.1, 0.2))),
        ("k1: 0.1\np1: 0.01", "with k1"),
        ("D: [0.1]\nxi: 1.2", "with xi"),
        ("distortion_model: fov", "fov is not supported"),
    ],
)
def test_opencv_s_distortion_is_never_passed_over(tmp_path, entries, expected):
    (path := tmp_path / "c.yml").write_text(f"%YAML:1.0\n---\nK: [500, 0, 320, 0, 500, 240, 0, 0, 1]\n{entries}\n")
    if isinstance(expected, Lens):
        camera = open_scene(path).cameras["camera"]
        assert camera.lens == expected and camera.center.any() == ("tvec" in entries)
    else:
        with pytest.raises(DibrError, match=expected):
            open_scene(path)
