"""Long jobs: memory at ten times the length, the cost of segments, and a second Dask worker. Linux only.

python bench/long_jobs.py DATA [memory] [segments] [cluster]
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from distributed import Client

import dibr_engine as dibr
from common import best_seconds, peak_megabytes, print_table, resized_clip, run_dibr
from dibr_engine.defaults import SEGMENT_FRAMES

SIZE, SHORT, LONG = (640, 360), 1000, 10_000
LOCAL = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def film(data: Path, tmp: Path, count: int) -> list[Path]:
    return [
        resized_clip(data / f"clips/robot-{name}.mp4", tmp / f"{name}.mp4", SIZE, count) for name in ("color", "depth")
    ]


def memory(data: Path, tmp: Path) -> Iterator[list[object]]:
    yield ["Stereo to H.264", f"Peak in {SHORT} frames, MB", f"In {LONG}, MB", "Ratio"]
    outputs = "-o", tmp / "out.mkv", "--report", tmp / "out.html", "--overwrite"
    short, long = (peak_megabytes("stereo", *film(data, tmp, count), *outputs) for count in (SHORT, LONG))
    yield ["{}x{}, with a report".format(*SIZE), f"{short:.0f}", f"{long:.0f}", f"{long / short:.2f}"]


def segments(data: Path, tmp: Path) -> Iterator[list[object]]:
    yield ["Frames", "In one piece, s", "In three, s", "Cost"]
    clips = film(data, tmp, count := 3 * SEGMENT_FRAMES)
    command = partial(run_dibr, "stereo", *clips, "-o", tmp / "out.mkv", "--overwrite")
    one, three = best_seconds(partial(command, "--segment-frames", count), command, rounds=2)
    yield [count, f"{one:.1f}", f"{three:.1f}", f"{three / one - 1:+.1%}"]


def cluster(data: Path, tmp: Path) -> Iterator[list[object]]:
    def start(*words: object, cores: set[int]) -> None:
        command, pin = [sys.executable, "-m", "dask", *map(str, words), *LOCAL], partial(os.sched_setaffinity, 0, cores)
        stack.callback(subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=pin).kill)

    yield ["Single-core workers", "Seconds", "Gain"]
    job = dibr.render(data / "stage-rig", "cam5", "cam4", filler="depth-dictionary", segment_frames=5)
    with ExitStack() as stack:
        start("scheduler", "--port", 0, "--scheduler-file", tmp / "scheduler.json", cores=os.sched_getaffinity(0))
        client, times = stack.enter_context(Client(scheduler_file=tmp / "scheduler.json", timeout=60)), []
        for count, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            start("worker", client.scheduler.address, "--nthreads", 1, "--no-nanny", cores={core})
            client.wait_for_workers(count)
            save = partial(job.save, tmp / "out.mkv", overwrite=True, scheduler=client.scheduler.address)
            times += best_seconds(save, rounds=2)
            yield [count, f"{times[-1]:.1f}", f"{times[0] / times[-1]:.2f}x"]


if __name__ == "__main__":
    for table in memory, segments, cluster:
        if table.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as folder:
                rows = table(Path(sys.argv[1]), Path(folder))
                print_table(next(rows), rows)
