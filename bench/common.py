"""What the benchmarks share: a clock, inputs of any size and length, tables and figures."""

import itertools
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

DIBR = (sys.executable, "-m", "dibr_engine")
# A child's peak starts at its parent's size, so a small process stands between the benchmark and the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def best_seconds(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """The shortest wall time of each job. They take turns, so that a busy moment does not fall on one alone."""
    times: list[list[float]] = [[] for _ in jobs]
    for _, (job, taken) in itertools.product(range(rounds), zip(jobs, times, strict=True)):
        start = time.perf_counter()
        job()
        taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def _run(*words: object) -> str:
    done = subprocess.run(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    return done.stderr.decode()


def run_dibr(*words: object) -> None:
    _run(*DIBR, *words)


def peak_megabytes(*words: object) -> float:
    """Of the command, as Linux counts them."""
    return int(_run(sys.executable, "-c", LAUNCHER, *DIBR, *words).split()[-1]) / 1024


def resized_clip(source: Path, path: Path, size: tuple[int, int], count: int) -> Path:
    """`source` at another size and repeated up to `count` frames: raw if `path` ends in .y4m, or else H.264."""
    import av  # The benchmarks on arrays run without it.

    with av.open(str(source)) as file, av.open(str(path), "w") as out:
        codec, options = ("rawvideo", {}) if path.suffix == ".y4m" else ("libx264", {"preset": "ultrafast"})
        stream = out.add_stream(codec, 30, options, width=size[0], height=size[1], pix_fmt="yuv420p")
        for number, frame in enumerate(itertools.islice(itertools.cycle(file.decode(video=0)), count)):
            resized = frame.reformat(*size, "yuv420p", interpolation="BICUBIC")
            resized.pts, resized.time_base = number, 1 / stream.average_rate
            out.mux(stream.encode(resized))
        out.mux(stream.encode())
    return path


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, each row as soon as it is measured."""
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def side_by_side(path: Path, rows: Sequence[Mapping[str, np.ndarray]], zoom: int) -> None:
    """Write rows of 8-bit RGB pictures of one size, each under its caption."""

    def captioned(caption: str, rgb: np.ndarray) -> np.ndarray:
        large = np.pad(rgb.repeat(zoom, 0).repeat(zoom, 1), ((22, 2), (2, 2), (0, 0)), constant_values=255)
        return cv2.putText(large, caption, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)

    path.parent.mkdir(parents=True, exist_ok=True)
    sheet = np.vstack([np.hstack([captioned(*cell) for cell in row.items()]) for row in rows])
    cv2.imwrite(str(path), sheet[..., ::-1])
