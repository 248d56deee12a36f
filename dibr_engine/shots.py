"""Cuts. A frame starts a shot if the pattern of the one before is nowhere near its place, in most of the picture."""

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.view import Picture

# In pixels of a thumbnail: its size, the side of a block, and how far a block is looked for.
SIZE, BLOCK, REACH = (96, 64), 16, 12
FLAT = 0.006  # Of the peak. A block with less contrast has no pattern.
LEAST_BLOCKS = 3
BAR = 0.02  # Of the peak. Outer rows and columns that are no brighter are bars, whose edges stay across a cut.
# The likeness of two frames is the median of the blocks' best correlations: over 0.9 in a shot, and about 0.5 across a
# cut. Between these two limits it is a cut only after a DROP, so that water or a whip pan is not a string of cuts.
UNLIKE, LIKE, DROP = 0.55, 0.8, 0.15


class Shots:
    """Correlation ignores exposure, so a fade is no cut. Blank frames belong to the shot before them."""

    def __init__(self) -> None:
        self._number, self._likeness = 0, 1.0
        self._last: Array | None = None  # The light of the last frame that had a pattern.

    def number(self, picture: Picture) -> int:
        """The shot of the next frame, from 0."""
        light = _light(picture)
        if self._last is not None and self._last.shape != light.shape:
            self._number, self._last = self._number + 1, None
        alike = likeness(light if self._last is None else self._last, light)
        if alike is not None:
            cut = bool(alike < np.clip(self._likeness - DROP, UNLIKE, LIKE))
            self._number, self._likeness, self._last = self._number + cut, 1.0 if cut else alike, light
        return self._number


def _light(picture: Picture) -> Array:
    """Some of the pixels of one channel, with black at 0 and the peak near 1."""
    step, channel = max(min(picture.size[0] // SIZE[0], picture.size[1] // SIZE[1]) // 4, 1), picture.space.bright
    plane = np.asarray(picture.color)[channel, ::step, ::step] - np.float32(picture.space.black[channel])
    return plane / np.float32(picture.space.peak)


def _detail(light: Array) -> Array:
    """A thumbnail without its broad shading, in which any two pictures are alike."""
    small = cv2.resize(light, SIZE, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.blur(small, (7, 7))


def likeness(before: Array, after: Array) -> float | None:
    """How well the blocks of `after` are found in `before`, or None if it has too few with a pattern."""
    left, top, width, height = cv2.boundingRect((np.maximum(before, after) > BAR).view(np.uint8))
    if not width:
        return None
    old, new = (_detail(light[top : top + height, left : left + width]) for light in (before, after))
    old, span = np.pad(old, REACH), BLOCK + 2 * REACH
    corners = [(y, x) for y in range(0, SIZE[1], BLOCK) for x in range(0, SIZE[0], BLOCK) if (x + y) // BLOCK % 2]
    scores = [
        cv2.matchTemplate(old[y : y + span, x : x + span], block, cv2.TM_CCOEFF_NORMED).max()
        for y, x in corners
        if cv2.meanStdDev(block := new[y : y + BLOCK, x : x + BLOCK])[1].item() > FLAT
    ]
    return float(np.median(scores)) if len(scores) >= LEAST_BLOCKS else None
