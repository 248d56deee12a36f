"""Peak memory at one length and at ten times that, and how long a user waits for the first result. Linux only.

python bench/resources.py DATA
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

from common import best_seconds, peak_megabytes, print_table, resized_clip, run_dibr

FILMS = [((1920, 1080), 60), ((3840, 2160), 12)]


def memory(data: Path, tmp: Path) -> Iterator[list[object]]:
    for size, count in FILMS:
        clips = [
            resized_clip(data / f"clips/robot-{name}.mp4", tmp / f"{name}.mp4", size, 10 * count)
            for name in ("color", "depth")
        ]
        for label, output in (("Y4M", "-"), ("H.264", tmp / "out.mkv")):
            peaks = [
                peak_megabytes("stereo", *clips, "--frames", f":{n}", "-o", output, "--overwrite")
                for n in (count, 10 * count)
            ]
            yield ["{}x{} to {}".format(*size, label), count, *(f"{peak:.0f}" for peak in peaks)]


def waits(data: Path, tmp: Path) -> Iterator[list[object]]:
    still = ("render", data / "middlebury/Art", "--to", "view3", "-o", tmp / "view.png", "--overwrite")
    clips = (data / f"clips/robot-{name}.mp4" for name in ("color", "depth"))
    film = ("stereo", *clips, "--frames", ":8", "-o", tmp / "out.mkv", "--overwrite")
    for label, words in ("`dibr stereo` of 8 frames", film), ("`dibr demo`", ("demo", "-o", tmp / "demo")):
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(tmp / words[0] / "empty")):
            yield [f"{label}, compiling first", f"{best_seconds(partial(run_dibr, *words), rounds=1)[0]:.1f}"]
    warm = ("`dibr stereo` of 8 frames", film), ("`dibr render` of one picture", still), ("`dibr --help`", ("--help",))
    for label, words in warm:
        yield [label, f"{best_seconds(lambda words=words: run_dibr(*words), rounds=5)[0]:.2f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        arguments = Path(sys.argv[1]), Path(folder)
        print_table(["Stereo job", "Frames", "Peak, MB", "At 10x the frames, MB"], memory(*arguments))
        print_table(["Command", "Seconds"], waits(*arguments))
