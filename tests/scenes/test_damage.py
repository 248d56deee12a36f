"""Configurations and lists, for any values and after any damage. The files of cameras have their own such tests."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibr_engine import DibrError, inspect, open_scene, scene_data
from mpeg import write_rvs, write_vsrs

POSE = "1 0 0 0.5 0 1 0 0 0 0 1 2"
TEXTS = {
    "calibParams-ballet.txt": "".join(f"{n}\n900 0 500\n0 900 400\n0 0 1\n0 0\n{POSE}\n" for n in range(2)),
    "camera_data.txt": f"Frame 6\nL {POSE} 0 0 0 1\nR {POSE} 0 0 0 1\n",
    "rgb.txt": "# time name\n1.00 rgb/a.png\n1.10 rgb/b.png\n",
    "depth.txt": "1.01 depth/a.png\n1.11 depth/b.png\n",
    "groundtruth.txt": "0.99 0 0 0 0 0 0 1\n1.09 1 0 0 0 0 0.6 0.8\n",
    "trace.csv": "X,Y,Z,Yaw,Pitch,Roll\n0,0.5,0,10,0,0\n0,1,0,20,0,0\n",
}
JUNK = [b"", b"\xff", b"9e999", b" nan ", b"-", b"\n", b"0", b"\\", b"99999999999999999999"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, shots):
    folder = tmp_path_factory.mktemp("files")
    write_vsrs(folder, shots, 1.8, 10)
    write_rvs(folder, shots, 1.8, 10)
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("name", ["rig.cfg", "config/job.json", *TEXTS])
@given(place=st.floats(0, 1), cut=st.integers(0, 30), junk=st.sampled_from(JUNK))
def test_damage_never_crashes_a_reader(folder, name, place, cut, junk):
    path, data = folder / name, (folder / name).read_bytes()
    assert scene_data(path)["cameras"]
    at = int(place * len(data))
    path.write_bytes(data[:at] + junk + data[at + cut :])
    try:
        with suppress(DibrError):
            assert json.dumps(scene_data(path), allow_nan=False) and inspect(path)
    finally:
        path.write_bytes(data)


@given(
    st.integers(0, 999), st.integers(1, 999), st.sampled_from([" ", "\t", " = ", ";"]), st.sampled_from(["\n", "\r\n"])
)
def test_any_range_of_frames_comes_back_from_a_configuration(folder, start, count, mark, end):
    lines = [line for line in (folder / "rig.cfg").read_text().splitlines() if "Frame" not in line]
    lines += [f"STARTFRAME{mark}{start}", "", f"totalnumberofframes{mark}{count}"]
    (folder / "other.cfg").write_bytes(end.join(lines).encode())
    document = json.loads((folder / "config/job.json").read_text()) | {"StartFrame": start, "NumberOfFrames": count}
    (folder / "other.json").write_text(json.dumps(document))
    assert [open_scene(folder / name).order.frames for name in ("other.cfg", "other.json")] == [
        slice(start, start + count)
    ] * 2


@pytest.mark.parametrize("name", ["calibParams-ballet.txt", "camera_data.txt"])
def test_a_number_that_overflows_is_named(tmp_path, name):
    (tmp_path / name).write_text(TEXTS[name].replace("0.5", "9e999"))
    with pytest.raises(DibrError, match=r"line \d: '9e999' is not a number"):
        open_scene(tmp_path / name)
