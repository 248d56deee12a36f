"""Every filler, through `compare`: the tables of docs/fillers.md. With a FOLDER, the reports stay there.

python bench/fillers.py DATA [FOLDER]
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import dibr_engine as dibr
from common import print_table
from dibr_engine.jobs.job import Job
from dibr_engine.quality.figures import FIGURES

FRAMES = slice(8)
VALID = np.s_[45:471, 41:601]  # NYU's pictures have a white border.


def stills(data: Path) -> list[Job]:
    return [dibr.render(scene, "view1", "view3") for scene in sorted((data / "middlebury").iterdir())]


def sensors(data: Path, tmp: Path) -> Iterator[Job]:
    """NYU's filled depth, with the holes of one of its raw pictures."""
    holes = cv2.imread(str(min((data / "nyu/raw").glob("*depth*"))), cv2.IMREAD_UNCHANGED)[VALID] == 0
    for i, pair in enumerate(
        zip(*(sorted(data.glob(f"nyu/test/{kind}/*")) for kind in ("color", "depth")), strict=True)
    ):
        bgr, depth = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[VALID] for path in pair)
        names = [tmp / f"{kind}{i}.png" for kind in ("color", "depth", "truth")]
        for name, picture in zip(names, (bgr, depth * ~holes, depth), strict=True):
            cv2.imwrite(str(name), picture)
        yield dibr.repair(names[0], names[1], truth=names[2])


def cells(comparison: dibr.Comparison, filler: str, keys: list[str]) -> list[str]:
    line, gap = comparison[filler], comparison[filler].differences.get(comparison.standings[0].filler)
    first, *rest = (FIGURES[key].number(line.metrics[key]) for key in keys)
    return [first + (f" ({gap.mean:+.2f} ± {gap.high - gap.mean:.2f})" if gap else ""), *rest]


def main(data: Path, tmp: Path, out: Path) -> None:
    video = dibr.render(data / "stage-rig", "cam5", "cam4", frames=FRAMES)
    runs = {
        "video": (video, ["psnr_y", "psnr_disocclusions", "flicker_holes", "ms"]),
        "stills": (stills(data), ["psnr_y", "psnr_disocclusions", "ms"]),
        "depth": (list(sensors(data, tmp)), ["depth_rmse", "ms"]),
    }
    results = {name: dibr.compare(jobs, output=out / name, overwrite=True) for name, (jobs, _) in runs.items()}
    rows: dict[str, list[str]] = {line.filler: [] for result in results.values() for line in result.standings}
    for name, (_, keys) in runs.items():
        ranked = {line.filler for line in results[name].standings}
        for filler, row in rows.items():
            row += cells(results[name], filler, keys) if filler in ranked else [""] * len(keys)
    header = [f"{name}: {FIGURES[key].heading}" for name, (_, keys) in runs.items() for key in keys]
    print_table(["Filler", *header], ([f"`{filler}`", *row] for filler, row in rows.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch), Path(sys.argv[2] if sys.argv[2:] else scratch))
