"""A real Dask scheduler and two worker processes, on 127.0.0.1."""

import os
import pickle
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

from dibr_engine import DibrError, compare, render, repair, stereo
from long_jobs import FRAMES, Stop, contents, job_of, pieces, processes, save, stop_after
from support import run_dibr, write_pictures

SUICIDAL = """
import os, pathlib, signal
from dibr_engine import FillerSpec

class Filler:
    def fill(self, view, context):
        with open(pathlib.Path(__file__).with_name("calls"), "a") as calls:
            print(context.frame, os.getpid(), file=calls)
        if context.frame == 9 and (fuse := pathlib.Path(__file__).with_name("fuse")).exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return view

spec = FillerSpec("suicidal", "", lambda _: Filler())
"""


@contextmanager
def dask(*words, **options):
    command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def workers(client, *environments):
    """One for each environment. They have another working folder than the job."""
    words = "worker", client.scheduler.address, "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as stack:
        for environment in environments:
            stack.enter_context(dask(*words, cwd=sys.prefix, env=os.environ | environment))
        client.wait_for_workers(len(environments), timeout=120)
        yield
    while client.nthreads():
        time.sleep(0.05)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Of a scheduler without workers."""
    folder = tmp_path_factory.mktemp("cluster")
    words = "--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", folder / "scheduler.json"
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", *words))
        client = stack.enter_context(
            Client(scheduler_file=folder / "scheduler.json", set_as_default=False, timeout=120)
        )
        yield client


def test_two_workers_give_the_same_files(client, film, uninterrupted, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address, color, depth = client.scheduler.address, demo / "cam0/color-%03d.png", demo / "cam0/depth-%03d.png"
    with workers(client, {}, {}):
        save([Path(os.path.relpath(path)) for path in film], Path("out"), scheduler=address)
        assert contents(tmp_path / "out") == uninterrupted
        for name, scheduler in ("here", None), ("there", address):
            render(demo, "cam0", path="orbit", segment_frames=2).save(f"{name}/o.mkv", scheduler=scheduler)
            mended = repair(color, depth, filler="background", dilate=3, segment_frames=2)
            mended.save(f"{name}/%d.png", scheduler=scheduler)
            compare(job_of(film), ["hhf", lambda rgb, holes: rgb], output=name, scheduler=scheduler)
    here, there = (contents(tmp_path / name) | {"figure.png": None} for name in ("here", "there"))
    assert here == there


def test_a_killed_worker_costs_only_its_segment(client, film, tmp_path):
    (tmp_path / "idea.py").write_text(SUICIDAL)
    words = "stereo", *film, "--filler", "idea.py:spec", "--segment-frames", 4, "--strength", 8, "--layout", "left"
    assert run_dibr(*words, "-o", "here/o.mkv", cwd=tmp_path).returncode == 0
    (tmp_path / "calls").unlink()
    (tmp_path / "fuse").touch()
    with workers(client, {}, {}):
        done = run_dibr(*words, "-o", "there/o.mkv", "--scheduler", client.scheduler.address, cwd=tmp_path, text=True)
    assert done.returncode == 0, done.stderr
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
    frames, makers = zip(
        *(map(int, line.split()) for line in (tmp_path / "calls").read_text().splitlines()), strict=True
    )
    assert len(set(makers)) == 2 and frames.count(9) == 2
    assert {frame for frame in frames if frames.count(frame) > 1} <= {8, 9, 10, 11}


def package(folder, name, version, entry_points=""):
    (info := folder / f"{name}-{version}.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(entry_points)
    return {"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])}


def test_a_worker_of_another_version_is_reported_at_the_start(client, film, tmp_path):
    cause = r"the worker tcp://127.0.0.1:\d+: has dibr-engine 0.0.1, not "
    with workers(client, {}, package(tmp_path / "site", "dibr_engine", "0.0.1")), pytest.raises(DibrError, match=cause):
        job_of(film).save(tmp_path / "out/o.mkv", scheduler=client.scheduler.address)
    assert not (tmp_path / "out").exists()


def test_a_worker_that_lacks_a_plugin_or_a_file_is_reported_at_the_start(client, film, tmp_path, monkeypatch):
    environment = os.environ | package(tmp_path, "mine", "1.0", "[dibr]\nmine = mine\n")
    (tmp_path / "mine.py").write_text(
        f"{SUICIDAL}\nimport dibr_engine\ndibr_fillers = dibr_engine.hookimpl(lambda: [spec])"
    )
    words = "stereo", *film, "--filler", "suicidal", "-o", tmp_path / "o.mkv", "--scheduler", client.scheduler.address
    with workers(client, {}):
        (line,) = run_dibr(*words, env=environment, text=True).stderr.splitlines()
        assert line.startswith("dibr: the worker tcp://") and "unknown filler 'suicidal'" in line
        monkeypatch.chdir(film[0].parent)
        ours = Path("/proc/self/cwd")  # Each process sees another folder under this name.
        with pytest.raises(DibrError, match=r"the worker tcp://.*color\.mkv: no such file"):
            job_of([ours / path.name for path in film]).save(tmp_path / "o.mkv", scheduler=client.scheduler.address)


def test_a_scheduler_that_is_missing_or_idle(client, film, tmp_path, monkeypatch):
    monkeypatch.setattr("dibr_engine.resume.cluster._PATIENCE", 1)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        unused = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
    for address, cause in (unused, "Timed out"), (client.scheduler.address, "has no workers"), ("", "needs an address"):
        with pytest.raises(DibrError, match=cause):
            job_of(film).save(tmp_path / "o.mkv", scheduler=address)
    with pytest.raises(DibrError, match="a cluster needs outputs that are files"):
        compare(job_of(film), "hhf", scheduler=client.scheduler.address)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, lambda count: ProcessPoolExecutor(count, processes())])
def test_any_executor_takes_over_from_a_local_run(film, uninterrupted, tmp_path, pool):
    with pytest.raises(Stop):
        save(film, tmp_path, progress=stop_after(5))
    with pool(2) as executor:
        save(film, tmp_path, scheduler=executor, progress=(progress := []).append)
    assert (progress[0], progress[-1]) == (4, FRAMES)
    assert contents(tmp_path) == uninterrupted


def test_a_pool_that_breaks_keeps_its_pieces(film, tmp_path):
    (tmp_path / "idea.py").write_text(SUICIDAL)
    (tmp_path / "fuse").touch()
    with ProcessPoolExecutor(1, processes()) as executor, pytest.raises(DibrError, match="BrokenProcessPool"):
        job_of(film, filler=f"{tmp_path}/idea.py:spec").save(tmp_path / "o.mkv", scheduler=executor)
    assert pieces(tmp_path) == ["000000", "000001"]


def test_no_pixels_are_sent(tmp_path):
    sizes = []

    class Weighing(ThreadPoolExecutor):
        def submit(self, function, *given):
            sizes.append(len(pickle.dumps(given)))
            future = super().submit(function, *given)
            assert future.result() is None
            return future

    noise = np.random.default_rng(0).integers(0, 256, (3, 240, 320, 3), np.uint8)
    film = write_pictures(tmp_path / "color", noise), write_pictures(tmp_path / "depth", noise[..., 0])
    with Weighing() as executor:
        stereo(*film, depth_kind="inverse", filler="none", segment_frames=2).save(
            tmp_path / "o.yuv", scheduler=executor
        )
    assert len(sizes) == 2 and max(sizes) < 1000


def test_a_description_that_was_changed_is_not_loaded(film, tmp_path):
    class Meddling(ThreadPoolExecutor):
        def submit(self, *given):
            next(tmp_path.glob("*/*/scratch/*/description")).write_bytes(b"other")
            return super().submit(*given)

    with Meddling() as executor, pytest.raises(DibrError, match="description: is not what the job wrote"):
        job_of(film).save(tmp_path / "o.mkv", scheduler=executor)


def test_nothing_listens_or_connects_unasked(film, tmp_path):
    script = f"""
import sys, dibr_engine
sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
dibr_engine.stereo(*{list(map(str, film))}, segment_frames=9).save("o.mkv", report="r.html")
print("distributed" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "False\n"
