"""`dibr inspect` on scenes."""

import json
from dataclasses import replace

import numpy as np
import pytest

from dibr_engine import check_calibration, open_scene
from mpeg import planes, vsrs_cameras, write_vsrs, write_yuv
from support import read_rgb, run_dibr


def test_json_has_every_camera(demo):
    cameras = json.loads(run_dibr("inspect", demo, "--json").stdout)["cameras"]
    assert [camera["name"] for camera in cameras] == ["cam0", "cam1", "cam2"]
    assert cameras[2]["size"] == [512, 288]
    assert cameras[2]["intrinsics"] == [[500, 0, 255.5], [0, 500, 143.5], [0, 0, 1]]
    assert cameras[2]["cam_from_world"] == [[1, 0, 0, -0.2], [0, 1, 0, 0], [0, 0, 1, 0]]


def test_a_scene_without_its_pictures_and_a_bare_camera_file(tmp_path, shots):
    path = write_vsrs(tmp_path, shots, 1.8, 10, 1)
    (tmp_path / "view2.yuv").unlink()
    text = run_dibr("inspect", path, text=True).stdout
    for words in (
        "VSRS, 3 cameras",
        "1 frame of 256x144,yuv420p",
        "View2.YUV: no such file",
        "10 at black, the world's Z",
    ):
        assert words in text
    bare = tmp_path / "cameras/rig.txt"
    assert json.loads(run_dibr("inspect", bare, "--json").stdout)["cameras"][0]["size"] is None
    assert "64x48, focal 250" in run_dibr("inspect", bare, "--yuv", "64x48", text=True).stdout


def test_the_drawing_has_a_blue_dot_for_each_source_in_a_row(demo, tmp_path):
    done = run_dibr("inspect", demo, "--draw", tmp_path / "rig.png", "--write-scene", tmp_path / "copy.toml")
    assert done.returncode == 0 and open_scene(tmp_path / "copy.toml").sources == ["cam0", "cam1", "cam2"]
    for panel in np.hsplit(read_rgb(tmp_path / "rig.png"), 2):
        blue = (panel[434] == (0, 90, 200)).all(axis=1)
        assert np.flatnonzero(np.diff(blue.astype(int)) == 1) + 5 == pytest.approx([94, 404, 714], abs=2)
    assert (
        "is an input"
        in run_dibr("inspect", demo, "--write-scene", demo / "scene.toml", "--overwrite", text=True).stderr
    )


def test_a_right_calibration_passes_the_check(demo):
    done = run_dibr("inspect", demo, "--check", text=True)
    assert done.returncode == 0 and done.stdout.count("fits") == 3


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda shot: replace(shot, center=-shot.r @ shot.center), "taken for the camera's centre is t"),
        (lambda shot: replace(shot, r=shot.r.T), "rotations are transposed"),
        (lambda shot: replace(shot, k=[[1, 0, 0], [0, -1, 143], [0, 0, 1]] @ shot.k), "rows count from the other edge"),
        (lambda shot: replace(shot, center=shot.center * 1000), "unit 1000 times smaller"),
    ],
)
def test_a_wrong_convention_is_named(tmp_path, shots, mistake, cause):
    path = write_vsrs(tmp_path, shots, 1.8, 10)
    write_yuv(tmp_path / "view1.yuv", [planes(shots[1].rgb)])
    assert all(match.holds for match in check_calibration(path))
    (tmp_path / "cameras/rig.txt").write_text(vsrs_cameras(map(mistake, shots)))
    assert all(not match.holds and cause in match.better[0] for match in check_calibration(path))


def test_the_wrong_depth_type_fails_the_command(tmp_path, shots):
    path = write_vsrs(tmp_path, shots, 1.8, 10, 1)
    path.write_text(path.read_text().replace("DepthType ", "DepthType 0 #"))
    done = run_dibr("inspect", path, "--check", text=True)
    assert done.returncode == 1 and "if the depth is the world's Z" in done.stdout


@pytest.mark.parametrize("scene", ["breakdancers", "stage-rig", "middlebury/Art", "tum-fr1-rpy"])
def test_real_calibrations_pass(data, scene):
    assert all(match.holds for match in check_calibration(data / scene))
