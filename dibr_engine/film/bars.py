"""The black bars of a letterboxed or pillarboxed film."""

from dataclasses import dataclass

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.view import Picture

# As shares of the peak, above black: a pixel is lit beyond this, and a bar's lines differ by less than that.
_LIT, _EVEN = 0.03, 0.012
_STRAY = 0.02  # The share of a black line that may be lit.
# A bar ends in a straight edge: within a few lines, this share of a line is lit, and the line is brighter by that.
_EDGE_LINES, _EDGE_SHARE, _EDGE_STEP = 4, 0.3, 0.025
_JITTER = 2  # Lines. Compression moves an edge by up to this much.
_THICKEST = 0.4  # Of the picture. An upright video in a wide frame has 0.34.
_ACROSS = 240  # Pixels of each line are looked at.
Pair = tuple[int, int]


@dataclass(frozen=True)
class Bars:
    """Their thickness in pixels."""

    rows: Pair = (0, 0)  # Top and bottom.
    columns: Pair = (0, 0)

    def __bool__(self) -> bool:
        return any((*self.rows, *self.columns))

    def window(self, size: tuple[int, int]) -> tuple[slice, slice]:
        """The rows and columns between them."""
        return slice(self.rows[0], size[1] - self.rows[1]), slice(self.columns[0], size[0] - self.columns[1])

    def following(self, picture: Picture) -> "Bars":
        """Those of the next frame. Where it is too dark to show an edge, bars stay for as long as they are black."""
        plane, black = picture.color[picture.space.bright], float(picture.space.black[picture.space.bright])
        rows = _pair(plane, black, picture.space.peak, self.rows)
        columns = _pair(plane[rows[0] : len(plane) - rows[1]].T, black, picture.space.peak, self.columns)
        return Bars(rows, columns)


def _pair(lines: Array, black: float, peak: int, before: Pair) -> Pair:
    """Bars come in pairs: a black sky alone is none."""
    lines, reach = lines[:, :: max(lines.shape[1] // _ACROSS, 1)], int(_THICKEST * len(lines))
    if reach < _EDGE_LINES or np.mean(lines[[0, -1]] > black + _LIT * peak, axis=1).max() > _STRAY:
        return 0, 0
    sides = [(side[:reach] - np.float32(black)) / peak for side in (lines, lines[::-1])]
    first, second = (_edge(side, _black_lines(side)) for side in sides)
    # A subtitle in one bar hides its edge, which then lies opposite the other's.
    for found in (first, second), (first, first), (second, second):
        if min(found) and all(_may_end(side, end) for side, end in zip(sides, found, strict=True)):
            if max(found) > 2 * min(found):  # One is the edge of a subtitle, or of something in the dark.
                continue
            return before if max(abs(a - b) for a, b in zip(found, before, strict=True)) <= _JITTER else found
    return before if min(before) and all(map(_may_end, sides, before)) else (0, 0)


def _black_lines(side: Array) -> int:
    return int(np.argmax(np.append(np.mean(side > _LIT, axis=1) > _STRAY, True)))


def _edge(side: Array, start: int) -> int:
    """The thickness of a bar that is black up to `start`, or 0 if no straight edge follows."""
    light, lit = (
        side[start : start + _EDGE_LINES].mean(axis=1),
        np.mean(side[start : start + _EDGE_LINES] > _LIT, axis=1),
    )
    bar = side[: max(start - _JITTER, 1)].mean(axis=1)
    if (
        not (start and len(lit))
        or lit.max() < _EDGE_SHARE
        or light.max() - bar.max() < _EDGE_STEP
        or np.ptp(bar) > _EVEN
    ):
        return 0
    return start + int(np.argmax(light >= light.max() / 2))


def _may_end(side: Array, end: int) -> bool:
    """Whether the lines before `end` are black, but for writing that touches neither edge of the bar."""
    lit = side[: max(end - _JITTER, 1)] > _LIT
    return bool(lit[-1].mean() <= _STRAY and lit.mean() < _EDGE_SHARE)
