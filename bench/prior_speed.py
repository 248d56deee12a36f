"""A Gibbs sweep beside SciPy's, and the time and memory of `dibr repair` and `dibr train-prior`.

python bench/prior_speed.py DATA
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

import dibr_engine as dibr
from common import best_seconds, peak_megabytes, print_table, run_dibr
from dibr_fillers.foe.blocks import plan_sweep
from dibr_fillers.foe.channels import model_image
from dibr_fillers.foe.experts import EPSILON, PRECISIONS, Experts, all_corners, gather_cliques
from dibr_fillers.foe.gibbs import sweep
from dibr_fillers.foe.prior import Prior


class SciPySweep:
    """Equation (7) by perturbation, for all unknowns at once. What no sweep changes is built beforehand."""

    def __init__(self, experts: Experts, unknown: np.ndarray) -> None:
        taps = gather_cliques(np.arange(unknown.size).reshape(unknown.shape), all_corners(unknown.shape))
        taps = taps[:, unknown.ravel()[taps].any(axis=0)]
        shape = len(experts.filters), *taps.shape
        rows = np.broadcast_to(np.arange(shape[0] * shape[2]).reshape(shape[0], 1, -1), shape)
        values, columns = np.broadcast_to(experts.filters[..., None], shape), np.broadcast_to(taps, shape)
        self.filters = sparse.csr_array(
            (values.ravel(), (rows.ravel(), columns.ravel())), (rows.max() + 1, unknown.size)
        )
        self.free, self.peaks, self.unknown = self.filters[:, unknown.ravel()], experts.peaks, unknown

    def __call__(self, image: np.ndarray, rng: np.random.Generator) -> None:
        responses = self.filters @ image.ravel()
        squares = responses.reshape(len(self.peaks), -1, 1) ** 2
        odds = (self.peaks[:, None] * np.exp(squares * (PRECISIONS[0] - PRECISIONS) / 2)).cumsum(axis=2)
        drawn = PRECISIONS[(odds < rng.random(squares.shape) * odds[..., -1:]).sum(axis=2)].ravel().astype(float)
        matrix = self.free.T @ (self.free * drawn[:, None]).tocsr() + EPSILON * sparse.eye_array(self.free.shape[1])
        factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        image[self.unknown] += factors.solve(
            self.free.T @ (np.sqrt(drawn) * rng.normal(size=len(drawn)) - drawn * responses)
        )


def sweep_row(label: str, image: np.ndarray, holes: np.ndarray) -> list[object]:
    unknown, experts, rng = np.stack([np.zeros_like(holes), holes]), Prior.built_in().experts, np.random.default_rng(0)
    reference, batches = SciPySweep(experts, unknown), [batch for each in plan_sweep(unknown, 0) for batch in each]
    first, second, means = image.copy(), image.copy(), np.zeros_like(image)
    theirs, ours = best_seconds(
        lambda: reference(first, rng), lambda: [sweep(second, *batch, experts, rng, means, 1.0) for batch in batches]
    )
    return [label, holes.sum(), f"{1000 * theirs:.0f}", f"{1000 * ours:.1f}", f"{theirs / ours:.1f}x"]


def sweeps(color: Path, depth: Path) -> Iterator[list[object]]:
    (result,) = dibr.repair(color, depth)
    image, (rows, columns) = model_image(result.view, 2)[0], np.indices(result.holes.shape)
    yield sweep_row("A raw Kinect frame", image, result.holes)
    yield sweep_row("Holes of 20x20", image, ((rows + 40) % 80 < 20) & ((columns + 40) % 80 < 20))


def repair_row(label: str, color: Path, depth: Path, filler: str, tmp: Path) -> list[object]:
    words = ("repair", color, depth, "--filler", filler, "-o", tmp / "out.png", "--overwrite")
    call, command = best_seconds(
        lambda: list(dibr.repair(color, depth, filler=filler)), lambda: run_dibr(*words), rounds=2
    )
    return [label, f"`{filler}`", f"{call:.2f}", f"{command:.2f}", f"{peak_megabytes(*words):.0f}"]


def repairs(color: Path, depth: Path, tmp: Path) -> Iterator[list[object]]:
    large, raw = tmp / "color.png", cv2.imread(str(depth), cv2.IMREAD_ANYDEPTH)
    cv2.imwrite(str(large), cv2.resize(cv2.imread(str(color)), (1920, 1080)))
    for size in ((1920, 1080), (480, 270)):
        cv2.imwrite(str(tmp / f"{size[0]}.png"), cv2.resize(raw, size, interpolation=cv2.INTER_NEAREST))
    jobs = {
        "A raw Kinect frame": (color, depth),
        "The same at 1080p": (large, tmp / "1920.png"),
        "480x270 to 1080p": (large, tmp / "480.png"),
    }
    for label, pair in jobs.items():
        yield from (repair_row(label, *pair, filler, tmp) for filler in ("colorization", "foe"))


if __name__ == "__main__":
    nyu = Path(sys.argv[1]) / "nyu"
    frame = nyu / "raw/rgb_00000.jpg", nyu / "raw/sync_depth_00000.png"
    print_table(["Sweep, on one thread", "Unknowns", "SciPy, ms", "Ours, ms", "Speed-up"], sweeps(*frame))
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Repair", "Filler", "Python call, s", "Command, s", "Peak, MB"], repairs(*frame, Path(folder)))
        (seconds,) = best_seconds(lambda: run_dibr("train-prior", nyu / "train", "-o", f"{folder}/p.npz"), rounds=1)
    print(f"Training: {seconds / 60:.1f} minutes")
