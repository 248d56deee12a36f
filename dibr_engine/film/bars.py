"""The black bars of a letterboxed or pillarboxed film."""

import itertools
from dataclasses import dataclass

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.view import Picture

# As shares of the peak, above black: a pixel is lit beyond this, and a bar's lines differ by less than that.
_LIT, _EVEN = 0.03, 0.012
_STRAY = 0.02  # The share of a black line that may be lit.
# A bar ends in a straight edge: within a few lines, this share of a line is lit, and the line is brighter by that.
_EDGE_LINES, _EDGE_SHARE, _EDGE_STEP = 4, 0.3, 0.025
_PLAIN_EDGE = 0.6  # The share that it takes to believe in a bar that is over twice as thick as the other.
_CROSSED = 0.5  # The share of a straight edge that a caption's box may cover.
# A line through writing passes between dark and bright this often, and that share of it is dark.
_STROKES, _DARK, _BRIGHT, _BETWEEN_STROKES = 12, 0.1, 0.4, 0.3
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
    if reach < _EDGE_LINES or np.mean(lines[[0, -1]] > black + _LIT * peak, axis=1).max() > _EDGE_SHARE:
        return 0, 0
    sides = [(side[:reach] - np.float32(black)) / peak for side in (lines, lines[::-1])]
    pairs = itertools.product(_edges(sides[0]), _edges(sides[1]))
    # Of several, those that mirror each other, or else the innermost.
    found = max(pairs, key=lambda pair: (min(pair) > 0 and np.ptp(pair) <= _JITTER, sum(pair)))
    kept = [abs(end - old) <= _JITTER for end, old in zip(found, before, strict=True)]
    within = all(end <= old + _JITTER for end, old in zip(found, before, strict=True))
    if min(before) and (all(kept) or (any(kept) and within and all(map(_may_end, sides, before, [_CROSSED] * 2)))):
        return before
    plain = (end in _edges(side, _PLAIN_EDGE) for side, end in zip(sides, found, strict=True))
    if min(found) and (max(found) <= 2 * min(found) or all(plain)):
        return found
    # Writing or darkness hides an edge, which then lies where it did, or else opposite the other.
    mirrored = [(end, end) for end in found]
    for pair in (before, *mirrored) if any(kept) else (*mirrored, before):
        if min(pair) and all(map(_may_end, sides, pair)):
            return pair
    return 0, 0


def _edges(side: Array, share: float = _EDGE_SHARE) -> list[int]:
    """0, and each thickness at which a bar would end in a straight edge. A logo or a caption's box has one too."""
    lit = side > _LIT
    black, shares = np.where(lit.any(axis=0), lit.argmax(axis=0), len(side)), lit.mean(axis=1)
    starts = np.bincount(black, minlength=len(side))[: len(side)] > _STRAY / _EDGE_LINES * len(black)
    found = [0]
    for start in np.flatnonzero(starts[1:]) + 1:
        edge = slice(start, start + _EDGE_LINES)
        if (found[-1] and start < found[-1] + _EDGE_LINES) or shares[edge].max() - shares[start - 1] < share:
            continue
        light = side[: edge.stop, black >= start].mean(axis=1)
        bar, light = light[: max(start - _JITTER, 1)], light[edge]
        end = int(start + np.argmax(light >= light.max() / 2))
        straight = light.max() - bar.max() >= _EDGE_STEP and np.ptp(bar) <= _EVEN
        if straight and not _is_writing(side[edge]) and _may_end(side, end, _CROSSED):
            found.append(end)
    return found


def _may_end(side: Array, end: int, crossed: float = _STRAY) -> bool:
    """Whether the lines before `end` are black, but for writing or for a logo that keeps off the picture."""
    bar = side[: max(end - _JITTER, 1)]
    lit = bar > _LIT
    return bool(lit.mean() < _EDGE_SHARE and (lit[-1].mean() <= crossed or _is_writing(bar)))


def _is_writing(lines: Array) -> bool:
    if np.mean(lines < _DARK, axis=1).min() < _BETWEEN_STROKES:
        return False
    tones = (line[(line < _DARK) | (line > _BRIGHT)] > _BRIGHT for line in lines[lines.max(axis=1) > _BRIGHT])
    return any(np.count_nonzero(np.diff(each)) >= _STROKES for each in tones)
