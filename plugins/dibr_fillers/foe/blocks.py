"""Unknown pixels cut into blocks that are sampled whole, and those into batches that may run side by side."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np

from dibr_engine import Array, Mask

TILE = 28  # The work for each pixel of a block grows with the square of its width.
WHOLE = 44  # A hole of up to this side is one block.
BATCH = 3000  # Unknowns, which are some milliseconds of work.


class Batch(NamedTuple):
    unknowns: Array  # Flat indices, in the order of elimination: by hole, row, column and channel.
    starts: Array  # Where each block begins, and the last one ends.


def plan_sweep(unknown: Mask, offset: int) -> list[list[Batch]]:
    """Rounds of batches that cover the (channels, H, W) mask. No clique joins two blocks of one round.

    Large holes are cut along a grid that is moved by `offset`, and each of its four colours is a round. A small hole
    goes whole to the tile of its centre.
    """
    _, height, width = unknown.shape
    # Pixels up to two apart share a clique.
    joined = cv2.dilate(unknown.view(np.uint8).max(axis=0), np.ones((2, 2), np.uint8))
    _, labels, boxes, centers = cv2.connectedComponentsWithStats(joined)
    y, x, channel = np.nonzero(unknown.transpose(1, 2, 0))
    hole = labels[y, x].astype(int)
    small = (boxes[:, 2:4].max(axis=1) <= WHOLE)[hole]
    row, column = (
        (np.where(small, centers[hole, axis].astype(int), at) + offset) // TILE for axis, at in ((1, y), (0, x))
    )
    block = 2 * (row * (width // TILE + 2) + column) + small
    flat, color = (channel * height + y) * width + x, 2 * (row % 2) + column % 2
    rounds = []
    for chosen in (np.flatnonzero(color == each) for each in range(4)):
        order = chosen[np.lexsort((hole[chosen], block[chosen]))]
        starts = np.flatnonzero(np.diff(block[order], prepend=-1, append=-1))
        firsts = np.flatnonzero(np.diff(starts[:-1] // BATCH, prepend=-1, append=-1))
        unknowns = flat[order]
        rounds.append([Batch(unknowns, starts[a : b + 1]) for a, b in itertools.pairwise(firsts)])
    return rounds
