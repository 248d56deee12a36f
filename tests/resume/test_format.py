"""Unfinished jobs of format version 1, which every later version must resume.

Never make them anew to let this pass: users have such folders too. Each has frames 0 and 1 of four. A new setting
must stay out of a job's identity, or be None there, while it has its default.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from dibr_engine import render, repair, stereo
from support import read_report

STORED = Path(__file__).with_name("format_1")
SCENE = """
version = 1
depth_values = { kind = "metric", scale = 1000 }

[cameras.left]
size = [16, 8]
intrinsics = [[16, 0, 7.5], [0, 16, 3.5], [0, 0, 1]]
cam_from_world = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
color = "color_16x8_yuv420p.yuv"
depth = "depth.npy"

[cameras.right]
size = [16, 8]
intrinsics = [[16, 0, 7.5], [0, 16, 3.5], [0, 0, 1]]
cam_from_world = [[1, 0, 0, -0.25], [0, 1, 0, 0], [0, 0, 1, 0]]
"""


def job_in(folder, command):
    """It names the options whose defaults may be tuned."""
    color, depth = folder / "color_16x8_yuv420p.yuv", folder / "depth.npy"
    (np.arange(4 * 192) * 7 % 200 + 16).astype(np.uint8).tofile(color)
    np.save(depth, np.broadcast_to(np.repeat(np.array([1000, 0, 4000], "<u2"), [7, 1, 8]), (4, 8, 16)).copy())
    (folder / "scene.toml").write_text(SCENE)
    usual = {"filler": "background", "fps": 25, "segment_frames": 2}
    if command == "stereo":
        return stereo(color, depth, layout="left", depth_kind="metric", strength=9, convergence=0.5, comfort=3, **usual)
    return (
        render(folder, "left", "right", **usual)
        if command == "render"
        else repair(color, depth, edges="sharp", **usual)
    )


@pytest.mark.parametrize("command", ["stereo", "render", "repair"])
def test_an_old_job_goes_on(tmp_path, caplog, command):
    out = shutil.copytree(STORED / command, tmp_path / "out")
    begun = next(out.glob("*/*/files/o.yuv")).read_bytes()
    (figures,) = job_in(tmp_path, command).save(out / "o.yuv", report=out / "r.jsonl").values()
    assert "resuming, with 2 of 4 frames done" in caplog.text
    whole = (out / "o.yuv").read_bytes()
    assert whole.startswith(begun) and len(whole) == 2 * len(begun)
    assert [row["frame"] for row in read_report(out / "r.jsonl")[1]] == [0, 1, 2, 3] and figures["frames"] == 4
    assert sorted(path.name for path in out.iterdir()) == ["o.yuv", "r.jsonl"]
