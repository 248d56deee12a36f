"""The training patches."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from dibr_engine import Array, DibrError, Workers, repair
from dibr_fillers.foe.channels import DisparityScale, model_image
from dibr_fillers.foe.pairs import find_pairs, holds_disparity
from dibr_fillers.foe.settings import Training

BORDER = 0.08  # The share of each side that is dropped: there a sensor's depth is missing, and was made up.


def cut_patches(folders: Sequence[Path], settings: Training, workers: Workers) -> Array:
    """(patches, channels, side, side) float32. The folders get equal shares, and only the patches stay in memory."""
    rng, pairs = np.random.default_rng(settings.seed), [find_pairs(folder) for folder in folders]
    if len(settings.reduce) not in (1, len(folders)):
        raise DibrError(f"give --reduce once, or once for each of the {len(folders)} folders")
    wanted, shares = [], np.array_split(range(settings.patches), len(pairs))
    for found, share, reduce in zip(pairs, shares, itertools.cycle(settings.reduce)):
        counts = rng.multinomial(len(share), [1 / len(found)] * len(found))
        wanted += [(*pair, reduce, rng.random((n, 2))) for pair, n in zip(found, counts, strict=True) if n]
    return np.concatenate(list(workers.map(lambda each: _cut(*each, settings), wanted)))


def _cut(color: Path, depth: Path, reduce: int, places: Array, settings: Training) -> Array:
    """Holes in the depth are filled first, as they were in the paper's data."""
    kind = settings.depth_kind or ("inverse" if holds_disparity(depth) else "metric")
    (result,) = repair(color, depth, depth_kind=kind, workers=1)
    image = model_image(result.view, 2 if settings.channels == "joint" else 1)[0]
    top, left = (round(side * BORDER) for side in image.shape[1:])
    rows, columns = ((side - 2 * margin) // reduce for side, margin in zip(image.shape[1:], (top, left), strict=True))
    if min(rows, columns) < settings.side:
        raise DibrError(
            f"{color}: is {columns}x{rows} once reduced, which holds no patch of {settings.side}; use less --reduce"
        )
    inner = image[:, top : top + rows * reduce, left : left + columns * reduce]
    small = np.stack([cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA) for plane in inner])
    small[-1] = DisparityScale.of(small[-1]).to_disparity(small[-1])
    corners = (places * (rows - settings.side + 1, columns - settings.side + 1)).astype(int)
    return np.stack([small[:, y : y + settings.side, x : x + settings.side] for y, x in corners])
