"""Whole jobs with `device="cuda"`, and what a user is told when it cannot be had."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from dibr_engine import Camera, DibrError, FillerSpec, render, stereo, stereo_pair
from dibr_engine.cuda import DeviceArray, memory, nowhere
from dibr_engine.devices import placing
from dibr_engine.view import source_view
from dibr_engine.warp import warp
from gpu_cases import SIMULATED, SMALL, scene
from support import pinhole, read_report, read_rgb, view_of, write_pictures

SCENE = """
version = 1
depth_values = {{ kind = "inverse", near = 2, far = 20 }}
[cameras.a]
size = [{0}, {1}]
intrinsics = [[{0}, 0, 15], [0, {0}, 9], [0, 0, 1]]
cam_from_world = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
color = "color/%03d.png"
depth = "depth/%03d.png"
[cameras.b]
size = [{0}, {1}]
intrinsics = [[{0}, 0, 15], [0, {0}, 9], [0, 0, 1]]
cam_from_world = [[1, 0, 0, -0.2], [0, 1, 0, 0], [0, 0, 1, 0.1]]
"""
ALONE = {"workers": 1} if SIMULATED else {}  # The simulator runs one kernel at a time.


@pytest.fixture
def film(tmp_path):
    rgb, depth = scene(SMALL)
    colors, depths = (
        [np.roll(each, 2 * i, axis=1) for i in range(2)] for each in (rgb, (depth * 255).astype(np.uint8))
    )
    return write_pictures(tmp_path / "color", colors), write_pictures(tmp_path / "depth", depths)


def assert_alike(ours, theirs):
    names = sorted(path.name for path in theirs.glob("*.png"))
    assert names and names == sorted(path.name for path in ours.glob("*.png"))
    for name in names:
        assert np.mean(np.abs(read_rgb(ours / name).astype(int) - read_rgb(theirs / name)) > 1) <= 0.001, name


@pytest.mark.parametrize(("filler", "report"), [("hhf", []), ("temporal", ["r.jsonl"])])
def test_stereo_with_every_output(film, tmp_path, filler, report):
    figures = []
    for device in "cuda", "cpu":
        out, job = (
            tmp_path / device,
            stereo(*film, strength=10, depth_kind="inverse", filler=filler, device=device, **ALONE),
        )
        others = {"holes": out / "h%d.png", "depth_out": out / "d%d.png", "report": [out / name for name in report]}
        figures.append(job.save(out / "%d.png", **others)["left"]["hole_fraction"])
    assert_alike(tmp_path / "cuda", tmp_path / "cpu")
    assert figures[0] == pytest.approx(figures[1], rel=0.01) and figures[0]
    assert not report or read_report(tmp_path / "cuda/r.jsonl")[0]["device"] == "cuda"


def test_render_gives_numpy_arrays(film, tmp_path):
    (tmp_path / "scene.toml").write_text(SCENE.format(*SMALL))
    ours, theirs = (next(render(tmp_path, "a", "b", filler="none", device=each, **ALONE)) for each in ("cuda", "cpu"))
    assert {type(each) for each in (ours.holes, ours.inverse_depth, ours.view.color)} == {np.ndarray}
    assert np.mean(ours.holes != theirs.holes) <= 0.001 < ours.holes.mean()


def test_a_frame_goes_up_once_and_comes_down_once(film, tmp_path, monkeypatch):
    moved, real = [], memory._transfer
    job = stereo(*film, strength=10, depth_kind="inverse", filler="background", frames=slice(1), device="cuda", **ALONE)
    job.save(tmp_path / "first.png")  # Tables go up now, and stay.
    monkeypatch.setattr(
        memory, "_transfer", lambda copy, array, stream: moved.append(array.shape) or real(copy, array, stream)
    )
    job.save(tmp_path / "second.png")
    width, height = SMALL
    assert [shape for shape in moved if len(shape) > 1] == [(height, width), (3, height, width), (3, height, 2 * width)]


@pytest.mark.parametrize(("declared", "kind"), [(True, DeviceArray), (False, np.ndarray)])
def test_a_filler_gets_device_arrays_only_if_it_asks(declared, kind):
    seen = []

    class Looking:
        def fill(self, view, context):
            seen.extend([view.color, context.sources[0].inverse_depth])
            return replace(view, holes=nowhere(view.holes.shape)) if view.on_device else view

    spec = FillerSpec("looking", "", lambda _: Looking(), final=True, on_device=declared)
    stereo_pair(*scene(SMALL), strength=10, keep="left", filler=spec, device="cuda", **ALONE)
    assert seen and all(isinstance(each, kind) for each in seen)


def test_the_manual_s_filler():
    code = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/gpu.md").read_text(), re.DOTALL)[1]
    exec(code, scope := {"__name__": "example"})
    options = {"strength": 10, "keep": "left", "filler": scope["gray"], "warp": "plain", **ALONE}
    ours, theirs = (stereo_pair(*scene(SMALL), device=device, **options)[1] for device in ("cuda", "cpu"))
    assert (theirs == 127).all(axis=2).any() and np.array_equal((ours == 127).all(axis=2), (theirs == 127).all(axis=2))


def test_other_lenses_are_refused():
    view = view_of(*scene(SMALL), pinhole(SMALL))
    source = source_view(placing("cuda")(view.inverse_depth), None, view, view.camera)
    with pytest.raises(DibrError, match="--device cuda warps between pinhole cameras only"):
        warp([source], Camera.equirectangular(np.eye(3, 4), (16, 8)))


def test_too_little_memory_is_one_line(monkeypatch):
    def full(shape, dtype):
        raise RuntimeError("[2] Call to cuMemAlloc results in CUDA_ERROR_OUT_OF_MEMORY")

    monkeypatch.setattr(memory.cuda, "device_array", full)
    with pytest.raises(DibrError, match="too little GPU memory"):
        stereo_pair(*scene(SMALL), device="cuda")


@pytest.mark.parametrize(
    ("before", "cause"),
    [("", "needs an NVIDIA GPU and its driver"), ("sys.modules['numba_cuda'] = None", "needs numba-cuda")],
)
def test_no_driver_or_no_extra_is_one_line(film, tmp_path, before, cause):
    command = [sys.executable, "-c", f"import sys\n{before}\nfrom dibr_engine.cli import main\nmain()"]
    words = [
        "stereo",
        *map(str, film),
        "--depth-kind",
        "inverse",
        "--device",
        "cuda",
        "-o",
        str(tmp_path / "out/%d.png"),
    ]
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "0", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([*command, *words], env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and cause in done.stderr
    assert not (tmp_path / "out").exists()
