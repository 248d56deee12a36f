"""How well the figures that need no truth follow the true error, frame by frame, on stage-dolly.

python bench/indicators.py DATA
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import dibr_engine as dibr
from common import print_table

FILLERS = ["background", "hhf", "fmm", "telea", "temporal"]
PAIRS = {
    "Hole share, error": ("hole_fraction", "error"),
    "Guessed share, error": ("guessed_fraction", "error"),
    "Largest hole, error": ("largest_hole", "error"),
    "Disparity range, error": ("disparity_range", "error"),
    "Fill flicker, flicker in holes": ("fill_flicker", "flicker_holes"),
}


def correlations(label: str, rows: list[dict[str, str]]) -> list[str]:
    def column(key: str) -> np.ndarray:
        return -column("psnr_y") if key == "error" else np.array([float(row[key] or "nan") for row in rows])

    values = (spearmanr(column(a), column(b), nan_policy="omit")[0] for a, b in PAIRS.values())
    return [label, *("" if np.isnan(value) else f"{value:.2f}" for value in values)]


if __name__ == "__main__":
    left, depth, right = (Path(sys.argv[1], "stage-dolly", n) for n in ("left.mp4", "disparity.mkv", "right.mp4"))
    job = dibr.stereo(left, depth, disparity_scale=256, invalid=0, keep="left", truth=right)
    with tempfile.TemporaryDirectory() as folder:
        dibr.compare(job, FILLERS, output=folder)
        found = list(csv.DictReader(Path(folder, "frames.csv").read_text().splitlines()))
    groups = {f"`{name}`": [row for row in found if row["filler"] == name] for name in FILLERS}
    print_table(["Filler", *PAIRS], (correlations(*group) for group in groups.items()))
    print(len(job.frames), "frames; cuts at", sorted({row["frame"] for row in found if row["cut"] == "1"}))
