"""Quality and speed beside recorded runs of MPEG's renderers and iw3, which no package manager installs.

    python bench/mpeg.py DATA

Their times are kept as multiples of a yardstick, one bicubic `cv2.remap` of a frame on one thread, which is timed again
here. Ours leave out start-up, as theirs do.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

import dibr_engine as dibr
from common import best_seconds, print_table, resized_clip, run_dibr

# Folders, sources, target, frames, the best peer and its Y-PSNR.
QUALITY = [
    ("middlebury/*", "view1,view5", "view3", [0], "HTM 16.0", 38.61),
    ("middlebury/*", "view1", "view3", [0], "iw3 forward_fill", 32.62),
    ("breakdancers", "cam0", "cam1", [0], "VSRS 4.2", 30.65),
    ("stage-rig", "cam3,cam5", "cam4", range(0, 40, 5), "VSRS 4.2", 29.58),
]
HTM_YARDSTICKS, VSRS_YARDSTICKS = 9.2, 72
SHORT = 4  # The frames of a run that is subtracted to leave out start-up.


def quality(data: Path) -> Iterator[list[object]]:
    for folders, sources, target, frames, peer, theirs in QUALITY:
        jobs = (dibr.render(scene, sources, target, frames=slice(frames[-1] + 1)) for scene in data.glob(folders))
        ours = np.mean([result.metrics["psnr_y"] for job in jobs for result in job if result.frame in frames])
        yield [f"{folders}, {sources} to {target}", peer, theirs, f"{ours:.2f}", f"{ours - theirs:+.2f}"]


def frame_time(words: Sequence[object], count: int, shape: tuple[int, int], yardsticks: float) -> list[str]:
    picture = np.zeros((*shape, 3), np.uint8)
    rows, columns = np.indices(shape, np.float32)
    columns += np.cos(rows / 50) * 5
    cv2.setNumThreads(1)
    yardstick, short, long = best_seconds(
        lambda: cv2.remap(picture, columns, rows, cv2.INTER_CUBIC),
        *(lambda n=n: run_dibr(*words, "--frames", f":{n}", "-o", "-") for n in (SHORT, count)),
        rounds=5,
    )
    ours, theirs = (long - short) / (count - SHORT), yardstick * yardsticks
    return [f"{1000 * theirs:.0f}", f"{1000 * ours:.1f}", f"{theirs / ours:.1f}x"]


def speed(data: Path, tmp: Path) -> Iterator[list[object]]:
    clips = [
        resized_clip(data / f"clips/robot-{name}.mp4", tmp / f"{name}.y4m", (1920, 1080), 64)
        for name in ("color", "depth")
    ]
    stereo = ("stereo", *clips, "--strength", 2.5)
    two_views = ("render", data / "stage-rig", "--from", "cam3,cam5", "--to", "cam4")
    for filler in ("background", "temporal"):
        figures = frame_time((*stereo, "--filler", filler), 64, (1080, 1920), HTM_YARDSTICKS)
        yield [f"1080p stereo pair, `{filler}`", "HTM 16.0", *figures]
        figures = frame_time((*two_views, "--filler", filler), 40, (768, 1024), VSRS_YARDSTICKS)
        yield [f"1024x768 from two views, `{filler}`", "VSRS 4.2", *figures]


if __name__ == "__main__":
    print_table(["Job", "Best peer", "Theirs, dB", "Ours, dB", "Gain"], quality(Path(sys.argv[1])))
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Job", "Peer", "Theirs, ms", "Ours, ms", "Speed-up"], speed(Path(sys.argv[1]), Path(folder)))
