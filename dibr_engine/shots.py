"""Cuts. A frame starts a shot if the pattern of the one before is nowhere near its place, in most of the picture."""

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.view import Picture

# In pixels of a thumbnail: its size, the side of a block, and how far a block is looked for.
SIZE, BLOCK, REACH = (96, 64), 16, 12
FLAT = 0.006  # Of the peak. A block with less contrast has no pattern.
LEAST_BLOCKS = 3
# The likeness of two frames is the median of the blocks' best correlations: over 0.9 in a shot, and about 0.5 across a
# cut. Between these two limits it is a cut only after a DROP, so that water or a whip pan is not a string of cuts.
UNLIKE, LIKE, DROP = 0.55, 0.8, 0.15


class Shots:
    """Correlation ignores exposure, so a fade or a flash is no cut. Blank frames belong to the shot before them."""

    def __init__(self) -> None:
        self._number, self._likeness = 0, 1.0
        self._blocks: list[tuple[int, int, Array]] = []  # Of the last frame that had a pattern.

    def number(self, picture: Picture) -> int:
        """The shot of the next frame, from 0."""
        detail = _detail(picture)
        corners = [(y, x) for y in range(0, SIZE[1], BLOCK) for x in range(0, SIZE[0], BLOCK) if (x + y) // BLOCK % 2]
        blocks = [(y, x, block) for y, x in corners if (block := detail[y : y + BLOCK, x : x + BLOCK]).std() > FLAT]
        if len(blocks) >= LEAST_BLOCKS:
            alike = likeness(self._blocks, detail) if self._blocks else 1.0
            cut = alike < np.clip(self._likeness - DROP, UNLIKE, LIKE)
            self._number, self._likeness, self._blocks = self._number + bool(cut), 1.0 if cut else alike, blocks
        return self._number


def _detail(picture: Picture) -> Array:
    """A thumbnail without its broad shading, in which any two pictures are alike."""
    step = max(min(picture.size[0] // SIZE[0], picture.size[1] // SIZE[1]) // 4, 1)
    plane = picture.color[int(picture.space.matrix == "rgb"), ::step, ::step] / np.float32(picture.space.peak)
    small = cv2.resize(plane, SIZE, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.blur(small, (7, 7))


def likeness(blocks: list[tuple[int, int, Array]], detail: Array) -> float:
    padded, span = np.pad(detail, REACH), BLOCK + 2 * REACH
    scores = (
        cv2.matchTemplate(padded[y : y + span, x : x + span], block, cv2.TM_CCOEFF_NORMED) for y, x, block in blocks
    )
    return float(np.median([score.max() for score in scores]))
