"""The experiments of the joint-prior paper: its Tables 1 and 2, and its Figs. 2 and 3.

    python bench/prior.py DATA -o results

Scores are the PSNR of the removed pixels, as disparity that spans 0 to 255 in each picture, averaged over pictures.
"""

import argparse
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

import dibr_engine as dibr
from common import print_table
from dibr_engine.quality.metrics import psnr
from prior_figures import draw_filters, draw_initialisations, draw_statistics

PUBLISHED = "guided=false,burn_in=30,samples=15"
METHODS = {
    "Colorization": "colorization",
    "Depth alone, published": f"foe:channels=depth,{PUBLISHED}",
    "Joint, published": f"foe:{PUBLISHED}",
    "Depth alone, default": "foe:channels=depth",
    "Joint, default": "foe",
}
HOLES = (10, 20, 40)
SIDE, CELL = 320, 80  # Each picture's centre is cut out, and each cell of that gets a hole.
Pair = tuple[np.ndarray, np.ndarray]  # RGB, and disparity that is NaN where it is unknown.


def load(color: Path, depth: Path, metric: bool) -> Pair:
    rgb, values = cv2.imread(str(color))[..., ::-1], cv2.imread(str(depth), cv2.IMREAD_ANYDEPTH)
    middle = tuple(slice((side - SIDE) // 2, (side + SIDE) // 2) for side in values.shape)
    disparity = np.where(values > 0, values, np.nan)[middle] ** (-1 if metric else 1)
    return rgb[middle], 255 * (disparity - np.nanmin(disparity)) / (np.nanmax(disparity) - np.nanmin(disparity))


def squares(disparity: np.ndarray, side: int) -> np.ndarray:
    """A hole on the strongest depth edge in the middle of each cell. In some cells that is flat ground."""
    edges, holes = np.nan_to_num(np.hypot(*np.gradient(disparity))), np.zeros(disparity.shape, bool)
    margin = max(HOLES) // 2 + 2
    for top, left in itertools.product(range(margin, SIDE, CELL), repeat=2):
        cell = edges[top : top + CELL - 2 * margin, left : left + CELL - 2 * margin]
        y, x = np.add(np.unravel_index(cell.argmax(), cell.shape), (top - side // 2, left - side // 2))
        holes[y : y + side, x : x + side] = True
    return holes


def masks(disparity: np.ndarray) -> list[np.ndarray]:
    rows, columns = np.indices(disparity.shape)
    return [*(squares(disparity, side) for side in HOLES), (rows + columns) % 2 == 1]


def score(pair: Pair, removed: np.ndarray, filler: str) -> float:
    rgb, truth = pair
    depth = np.where(removed, np.nan, truth + 1)
    repaired = dibr.repair_depth(rgb, depth, filler=filler, depth_kind="inverse", edges="mean") - 1
    return psnr((repaired - truth)[removed & np.isfinite(truth)], 255)


def tables(pairs: Sequence[Pair]) -> Iterator[list[str]]:
    for label, filler in METHODS.items():
        scores = [[score(pair, removed, filler) for removed in masks(pair[1])] for pair in pairs]
        yield [label, *(f"{mean:.2f}" for mean in np.mean(scores, axis=0))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("results"), help="the folder for the figures")
    arguments = parser.parse_args()
    nyu, scenes = arguments.data / "nyu", sorted(arguments.data.glob("middlebury/*"))
    sets = {
        "NYU": [load(path, nyu / "test/depth" / path.name, True) for path in sorted(nyu.glob("test/color/*"))],
        "Middlebury": [load(scene / "view1.png", scene / "disp1.png", False) for scene in scenes[:6]],
    }
    arguments.output.mkdir(parents=True, exist_ok=True)
    draw_filters(arguments.output / "filters.png")
    draw_statistics(arguments.output / "statistics.png", [nyu / "train"])
    rgb, disparity = sets["Middlebury"][1]
    draw_initialisations(arguments.output / "initialisations.png", rgb, disparity, squares(disparity, max(HOLES)))
    for name, chosen in sets.items():
        print_table([f"{name}, dB", *(f"{side}x{side}" for side in HOLES), "Every other pixel"], tables(chosen))
