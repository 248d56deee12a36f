"""Groups of holes that no patch connects, and within each the pixel that comes next."""

from typing import NamedTuple

import cv2
import numpy as np

from dibr_engine import Array, Mask, helper, kernel
from dibr_fillers.dictionary.canvas import Canvas
from dibr_fillers.dictionary.priority import GRADIENT_RADIUS, on_front, patch_priority

IDLE = -1.0  # The priority of a pixel that is not on the front.


class Front(NamedTuple):
    """One group's priorities, as the leaves of a binary tree in which each node holds the larger of its children."""

    pixels: Array  # (N,): the group's hole pixels, as flat indices.
    first: int  # The number of its first pixel.
    numbers: Array  # (H, W): each hole pixel's number among those of all groups, and -1 elsewhere.
    tree: Array  # (2N,)


def independent_groups(holes: Mask, radius: int) -> tuple[Array, Array]:
    """The hole pixels as flat indices, sorted by group, and the (groups + 1,) places at which the groups begin.

    Nothing that a patch in one group reads is written by another, so the order of the groups does not matter.
    """
    side = max(radius, GRADIENT_RADIUS)
    count, labels = cv2.connectedComponents(cv2.dilate(holes.view(np.uint8), np.ones((side, side), np.uint8)))
    pixels = np.flatnonzero(holes)
    groups = labels.reshape(-1)[pixels]
    return pixels[np.argsort(groups, kind="stable")], np.bincount(groups, minlength=count).cumsum()


@helper
def set_priority(tree: Array, index: int, priority: float) -> None:
    node = len(tree) // 2 + index
    tree[node] = priority
    while node > 1:
        node >>= 1
        larger = max(tree[2 * node], tree[2 * node + 1])
        if tree[node] == larger:
            break
        tree[node] = larger


@helper
def highest_priority(tree: Array) -> int:
    """The index of the next pixel, or -1 when there is no front."""
    node = 1
    while node < len(tree) // 2:
        node = 2 * node + (tree[2 * node + 1] > tree[2 * node])
    return -1 if tree[node] == IDLE else node - len(tree) // 2


@kernel
def open_front(canvas: Canvas, pixels: Array, first: int, numbers: Array) -> Front:
    front = Front(pixels, first, numbers, np.full(2 * len(pixels), IDLE, np.float32))
    for index in range(len(pixels)):
        y, x = divmod(pixels[index], numbers.shape[1])
        if on_front(canvas.known, y, x):
            set_priority(front.tree, index, patch_priority(canvas, y, x))
    return front


@helper
def update_front(canvas: Canvas, front: Front, top: int, bottom: int, left: int, right: int) -> None:
    """Work out anew the priorities that depend on a box of pixels."""
    height, width = front.numbers.shape
    reach = max(canvas.radius, GRADIENT_RADIUS)
    for y in range(max(top - reach, 0), min(bottom + reach, height)):
        for x in range(max(left - reach, 0), min(right + reach, width)):
            index = front.numbers[y, x] - front.first
            if 0 <= index < len(front.pixels) and not canvas.known[y, x] and on_front(canvas.known, y, x):
                set_priority(front.tree, index, patch_priority(canvas, y, x))
