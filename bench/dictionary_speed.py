"""The depth dictionary beside the same loop on scikit-learn's LASSO without screening, and at three picture sizes.

python bench/dictionary_speed.py DATA
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import dibr_engine as dibr
from common import best_seconds, peak_megabytes, print_table, resized_clip, run_dibr

# Both take their atoms from the same reach. It is short, so that the reference can use every atom in it.
OURS = "depth-dictionary:reach=32"
REFERENCE = f"{OURS},solver=sklearn,screen=false"
FILMS = [((320, 240), 60), ((1920, 1080), 8), ((3840, 2160), 4)]


def solvers(data: Path) -> Iterator[list[str]]:
    scenes, rows = sorted(data.glob("middlebury/*"))[::3], []
    next(dibr.render(scenes[0], "view1", "view3", filler=OURS))
    for scene in scenes:
        results = [next(dibr.render(scene, "view1", "view3", filler=name)) for name in (REFERENCE, OURS)]
        rows.append([result.metrics[key] for key in ("ms", "psnr_y", "psnr_holes") for result in results])
    for name, row in zip([*(scene.name for scene in scenes), "Mean"], [*rows, np.mean(rows, axis=0)], strict=True):
        yield [name, f"{row[0]:.0f}", f"{row[1]:.0f}", f"{row[0] / row[1]:.0f}x", *(f"{x:.2f}" for x in row[2:])]


def film_row(data: Path, tmp: Path, size: tuple[int, int], count: int, filler: str) -> list[str]:
    clips = [
        resized_clip(data / f"clips/robot-{name}.mp4", tmp / f"{name}.y4m", size, count) for name in ("color", "depth")
    ]
    words = ("stereo", *clips, "--filler", filler, "-o", "-")
    call, command = best_seconds(
        lambda: dibr.stereo(*clips, filler=filler).save(tmp / "out.yuv", overwrite=True),
        lambda: run_dibr(*words),
        rounds=2,
    )
    times = (f"{1000 * seconds / count:.0f}" for seconds in (call, command))
    return ["{}x{}".format(*size), f"`{filler}`", *times, f"{peak_megabytes(*words):.0f}"]


def films(data: Path, tmp: Path) -> Iterator[list[str]]:
    yield from (film_row(data, tmp, *film, "depth-dictionary") for film in FILMS)
    yield film_row(data, tmp, *FILMS[1], "depth-dictionary:patch=43,depth_patch=43")
    yield film_row(data, tmp, *FILMS[1], "sparse-dictionary")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        header = ["Stereo pair", "Filler", "Python call, ms", "Command, ms", "Peak, MB"]
        print_table(header, films(Path(sys.argv[1]), Path(folder)))
    header = [
        "Scene",
        "sklearn, ms",
        "Ours, ms",
        "Speed-up",
        "sklearn, dB",
        "Ours, dB",
        "sklearn, holes",
        "Ours, holes",
    ]
    print_table(header, solvers(Path(sys.argv[1])))
