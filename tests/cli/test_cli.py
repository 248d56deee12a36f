import contextlib
import os
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

from dibr_engine import render
from support import film, read_rgb, read_video, run_dibr


def test_the_demo(tmp_path):
    done = run_dibr("demo", "-o", tmp_path / "demo", text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Y-PSNR") == 2 and str(tmp_path / "demo") in done.stderr
    assert [len(read_video(tmp_path / "demo" / name)) for name in ("cam1.mp4", "stereo.mp4")] == [30, 30]
    assert done.stderr.endswith("report.html\n") and (tmp_path / "demo/report.html").stat().st_size > 100_000
    assert done.stdout.splitlines()[1].split()[:2] == ["1", "temporal"]
    assert "--overwrite" in run_dibr("demo", "-o", tmp_path / "demo", text=True).stderr


def test_render_gives_what_python_gives(demo, tmp_path):
    options = (
        "--from",
        "cam0",
        "--to",
        "cam1",
        "--frames",
        "2:3",
        "--warp",
        "plain",
        "--filler",
        "hhf",
        "--workers",
        1,
    )
    assert run_dibr("render", demo, *options, "-o", tmp_path / "out.png").returncode == 0
    expected = next(render(demo, "cam0", "cam1", frames=slice(2, 3), warp="plain", filler="hhf"))
    assert np.array_equal(read_rgb(tmp_path / "out.png"), expected.rgb)


def test_each_view_s_holes_are_printed_and_one_that_saw_nothing_says_so(demo, tmp_path):
    words = "--from", "cam0", "--to", "cam1,cam0:cam1@900", "--frames", ":2"
    done = run_dibr("render", demo, *words, "-o", "{view}.y4m", "--holes", "{view}-%d.png", cwd=tmp_path, text=True)
    _, near, far = done.stderr.splitlines()
    holes = np.mean([cv2.imread(str(path)) > 0 for path in tmp_path.glob("cam1-*.png")])
    assert near == f"  cam1: holes {holes:.2%}"
    assert "holes 100.00%; SAW NOTHING of its sources in 2 of 2 frames" in far


def test_a_truth_is_scored_without_a_report(tmp_path):
    color, depth = film(tmp_path)
    done = run_dibr("stereo", color, depth, "--strength", 0, "--truth", color, "-o", tmp_path / "o.y4m", text=True)
    assert "right: Y-PSNR 100.00 dB" in done.stderr


def test_standard_output_holds_only_the_video(tmp_path):
    (tmp_path / "out.y4m").write_bytes(run_dibr("stereo", *film(tmp_path), "--layout", "TB", "-o", "-").stdout)
    assert [(frame.width, frame.height) for frame in read_video(tmp_path / "out.y4m")] == [(100, 80)] * 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("stereo gone.mp4 depth.mkv", "gone.mp4: no such file"),
        ("stereo cut.png depth.mkv", "cut.png: truncated"),
        ("stereo junk.mp4 depth.mkv", "junk.mp4: truncated, damaged or not a video"),
        ("stereo color.mkv depth.mkv", "depth.mkv: the depth ends early: 3 frames"),
        ("stereo color.mkv depth.mkv --frames :3 --filler nope", "unknown filler 'nope'"),
        ("stereo color.mkv depth.mkv --frames 3", "not a range"),
        ("stereo color.mkv depth.mkv --strenght 3", "--strength"),
        ("stereo color.mkv depth.mkv --layout round", "half-sbs"),
        ("render quoted.toml --to cam1", "quoted.toml: version must be a number without quotes"),
        ("render . --to cam1", "not a scene"),
        ("render DEMO --to cam7", "unknown camera 'cam7'"),
    ],
)
def test_a_mistake_is_one_line(demo, tmp_path, words, cause):
    film(tmp_path, 5, depth_count=3)
    (tmp_path / "cut.png").write_bytes((demo / "cam0/color-000.png").read_bytes()[:5000])
    (tmp_path / "quoted.toml").write_text('version = "1"')
    (tmp_path / "junk.mp4").write_text("junk")
    done = run_dibr(
        *[demo if word == "DEMO" else word for word in words.split()], "-o", "out.mkv", cwd=tmp_path, text=True
    )
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1 and cause in done.stderr
    assert not (tmp_path / "out.mkv").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP", "closed pipe"])
def test_a_stopped_run_leaves_nothing(tmp_path, how):
    color, depth = film(tmp_path, 100)
    command = [
        sys.executable,
        "-m",
        "dibr_engine",
        "stereo",
        color,
        depth,
        "-o",
        "-",
        "--holes",
        tmp_path / "holes.mkv",
    ]
    reset = {"preexec_fn": lambda: [signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGHUP)]}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **reset) as process:
        process.stdout.read(30000)  # The rest does not fit the pipe, so the run is still going.
        if how == "closed pipe":
            process.stdout.close()
        else:
            process.send_signal(getattr(signal, how))
            process.stdout.read()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["color.mkv", "depth.mkv"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_run_under_nohup_outlives_its_terminal(tmp_path):
    command = ["nohup", sys.executable, "-m", "dibr_engine", "stereo", *film(tmp_path, 100), "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.read(30000)
        process.send_signal(signal.SIGHUP)
        process.stdout.read()
    assert process.returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_rate_and_time_left(tmp_path):
    reader, terminal = os.openpty()
    command = [sys.executable, "-m", "dibr_engine", "stereo", *film(tmp_path), "-o", tmp_path / "out.mkv"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}):
        os.close(terminal)
        with contextlib.suppress(OSError):
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert all(text in shown for text in (b"5/5", b"frames/s", b"left"))
