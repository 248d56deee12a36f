import shutil

import numpy as np
import pytest

from dibr_engine import DibrError, render

# At (1, 2, 3), turned a quarter about z: the rig's x points along the world's y.
ROW = "0.0 1 2 3 0 0 0.7071068 0.7071068"


@pytest.fixture
def scene(demo, tmp_path):
    folder = shutil.copytree(demo, tmp_path / "scene")
    (folder / "scene.toml").write_text('trajectory = "poses.txt"\n' + (folder / "scene.toml").read_text())
    return folder


@pytest.mark.parametrize("text", [f"{ROW}\n" * 4, "\ufeff# time x y z\r\n\r\n" + f"{ROW.replace(' ', ', ')}\r\n" * 4])
def test_the_rig_moves_as_one(scene, demo, text):
    (scene / "poses.txt").write_bytes(text.encode())
    moved, still = (next(render(folder, "cam0", "cam1", filler="background")) for folder in (scene, demo))
    x, y, z = still.view.camera.center
    assert moved.view.camera.center == pytest.approx([1 - y, 2 + x, 3 + z])
    assert np.abs(moved.rgb - 1.0 * still.rgb).mean() < 0.05


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{ROW}\n" * 9, "9 poses for 4 frames"),
        ("", "8 numbers"),
        (f"{ROW} 1\n" * 4, "8 numbers"),
        ("0 0 0 0 1 1 1 1\n" * 4, "unit quaternion"),
        ("t 1 2 3 0 0 0 1\n" + f"{ROW}\n" * 4, "'t'"),
    ],
)
def test_bad_poses_are_refused(scene, text, message):
    (scene / "poses.txt").write_text(text)
    with pytest.raises(DibrError, match=f"poses.txt.*{message}"):
        render(scene, "cam0", "cam1")
