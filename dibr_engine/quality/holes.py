"""What a mask of holes tells by itself."""

import cv2
import numpy as np

from dibr_engine.arrays import Mask
from dibr_engine.compiled import kernel


def largest_hole(holes: Mask) -> int:
    """The pixels of the largest 8-connected hole."""
    labels = cv2.connectedComponents(holes.view(np.uint8))[1]
    return int(np.bincount(labels[holes], minlength=1).max())


def disocclusions(holes: Mask) -> Mask:
    """`holes`, less the strips that lie outside the source's frame.

    A strip runs along an edge of the picture. A hole pixel is in one if a straight line of holes joins it to the edge,
    and it is no further in than the hole is long there. A disocclusion that ends on an edge loses only its last square.
    """
    inner = holes.copy()
    for turns in range(4):
        _clear_left_strip(np.rot90(holes, turns), np.rot90(inner, turns))
    return inner


@kernel
def _clear_left_strip(holes: Mask, inner: Mask) -> None:
    height, width = holes.shape
    start = 0
    for stop in range(height + 1):
        if stop < height and holes[stop, 0]:
            continue
        for y in range(start, stop):
            for x in range(min(stop - start, width)):
                if not holes[y, x]:
                    break
                inner[y, x] = False
        start = stop + 1
