"""Whole jobs, from files to a raw video file, beside an OpenCV pipeline on the same cores.

python bench/speed.py DATA
"""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

import dibr_engine as dibr
import opencv_peer
from common import best_seconds, print_table, resized_clip, run_dibr
from dibr_engine.io.reading import open_clip
from dibr_engine.jobs.job import Job
from dibr_engine.quality.metrics import psnr

STRENGTH = 2.5
FILLER = "background"  # Like the peer, it sees one frame at a time.
SCENES = [
    ("middlebury/Art", ["view1", "view5"], "view3"),
    ("breakdancers", ["cam0"], "cam1"),
    ("stage-rig", ["cam3", "cam5"], "cam4"),
]
FILMS = [((320, 240), 240), ((1920, 1080), 60), ((3840, 2160), 20)]


def timed(job: Callable[[], Job], peer: Callable[[], Iterator], words: Sequence[object], out: Path) -> list[object]:
    frames = len(job().frames)
    theirs, call, command = best_seconds(
        lambda: opencv_peer.save(peer(), out),
        lambda: job().save(out, overwrite=True),
        lambda: run_dibr(*words, "--filler", FILLER, "-o", out, "--overwrite"),
    )
    times = (f"{1000 * seconds / frames:.1f}" for seconds in (theirs, call, command))
    return [frames, *times, f"{theirs / call:.1f}x"]


def scene_row(folder: Path, sources: list[str], target: str, out: Path) -> list[object]:
    truth = open_clip(dibr.open_scene(folder).footage[target].color.path)
    count = truth.count()

    def job() -> Job:
        return dibr.render(folder, sources, target, frames=slice(count), filler=FILLER)

    def peer() -> Iterator:
        return opencv_peer.render(folder, sources, target, count)

    ours = np.mean([result.metrics["psnr_y"] for result in job()])
    pairs = zip(peer(), truth.read(range(count)), strict=True)
    theirs = np.mean([psnr(dibr.Picture.from_rgb(bgr[..., ::-1]).luma - real.color().luma, 255) for bgr, real in pairs])
    words = ("render", folder, "--from", ",".join(sources), "--to", target, "--frames", f":{count}")
    return [
        f"{folder.name}, {'+'.join(sources)} to {target}",
        *timed(job, peer, words, out),
        f"{theirs:.2f}",
        f"{ours:.2f}",
    ]


def film_row(data: Path, size: tuple[int, int], count: int, out: Path) -> list[object]:
    color, depth = (
        resized_clip(data / f"clips/robot-{name}.mp4", out.with_name(f"{name}.y4m"), size, count)
        for name in ("color", "depth")
    )
    figures = timed(
        lambda: dibr.stereo(color, depth, strength=STRENGTH, filler=FILLER),
        lambda: opencv_peer.stereo(color, depth, STRENGTH),
        ("stereo", color, depth, "--strength", STRENGTH),
        out,
    )
    return ["stereo, {}x{}".format(*size), *figures, "", ""]


def rows(data: Path, out: Path) -> Iterator[list[object]]:
    yield from (scene_row(data / name, sources, target, out) for name, sources, target in SCENES)
    yield from (film_row(data, size, count, out) for size, count in FILMS)


if __name__ == "__main__":
    header = [
        "Job",
        "Frames",
        "OpenCV, ms",
        "Python call, ms",
        "Command, ms",
        "Call's speed-up",
        "OpenCV, dB",
        "Ours, dB",
    ]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(Path(sys.argv[1]), Path(folder) / "out.yuv"))
