"""The atoms that are closest to a signal, judged on a sample of its pixels.

The reach is searched in square tiles, from the centre outward. A score only grows as pixels are added to it, so a tile
is given up as soon as none of its atoms can still enter the list.
"""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Depth, Real, helper, kernel
from dibr_fillers.dictionary.atoms import UNUSABLE, Box, Dictionary, center_in, count_atoms, window

TILE = 72  # The longest side of a tile, which then stays in the cache.
PROBES = 24  # The pixels read in each channel. Each channel reads other ones.
# Of atoms that match alike, the closer one wins: one at the end of the reach pays this mean squared difference.
NEARNESS = np.float32(2e-3)


class Search(NamedTuple):
    places: Array  # (n, 2)
    signal: Array  # (channels, n)
    limit: Real
    per_distance: Real  # What a squared pixel of distance adds to a score.
    pixels: Array  # One channel under the tile, so that a probe meets all of its atoms in one long loop.
    scores: Array  # Of the tile's atoms. Their rows are as far apart as those of `pixels`.
    atoms: Array  # The list,
    best: Array  # and its scores, lowest first.


@helper
def _trim(nearest: Depth, box: Box, limit: Real) -> Box:
    """The smallest box that holds the atoms of `box`."""
    top, bottom, left, right = box
    while top < bottom and not count_atoms(nearest, (top, top + 1, left, right), limit):
        top += 1
    while top < bottom and not count_atoms(nearest, (bottom - 1, bottom, left, right), limit):
        bottom -= 1
    while top < bottom and not count_atoms(nearest, (top, bottom, left, left + 1), limit):
        left += 1
    while top < bottom and not count_atoms(nearest, (top, bottom, right - 1, right), limit):
        right -= 1
    return top, bottom, left, right


@helper
def _start_scores(search: Search, nearest: Depth, center: tuple[int, int], box: Box, pitch: int) -> None:
    limit, per_distance, dx = search.limit, search.per_distance, np.int32(box[2] - center[1])
    for y in range(box[0], box[1]):
        line, depths = search.scores[(y - box[0]) * pitch :], nearest[y, box[2] : box[3]]
        for i in range(len(depths)):
            distance = np.float32(y - center[0]) ** 2 + np.float32(np.int32(dx + i)) ** 2
            line[i] = per_distance * distance if depths[i] <= limit else UNUSABLE
        for i in range(len(depths), pitch):
            line[i] = UNUSABLE


@helper
def _probe(search: Search, pitch: int, channel: int, number: int) -> tuple[Array, Real]:
    """All atoms' values at one of the signal's places, and the signal's own."""
    i = int((number + (channel + 0.5) / len(search.signal)) * len(search.places) / PROBES)
    return search.pixels[search.places[i, 0] * pitch + search.places[i, 1] :], search.signal[channel, i]


@helper
def _add_mismatch(search: Search, pitch: int, channel: int, scores: Array) -> bool:
    """Add a channel's squared differences, four far-apart probes at a time. Returns whether any atom is still in."""
    bar, step = search.best[-1], PROBES // 4
    for first in range(step):
        (a, p), (b, q) = _probe(search, pitch, channel, first), _probe(search, pitch, channel, first + step)
        (c, r), (d, s) = (
            _probe(search, pitch, channel, first + 2 * step),
            _probe(search, pitch, channel, first + 3 * step),
        )
        alive = False
        for n in range(len(scores)):
            score = scores[n] + (a[n] - p) ** 2 + (b[n] - q) ** 2 + (c[n] - r) ** 2 + (d[n] - s) ** 2
            scores[n] = score
            alive |= score < bar
        if not alive:
            return False
    return True


@helper
def _insert(search: Search, atom: int, score: Real) -> None:
    atoms, best, place = search.atoms, search.best, len(search.atoms) - 1
    while place > 0 and best[place - 1] > score:
        atoms[place], best[place] = atoms[place - 1], best[place - 1]
        place -= 1
    atoms[place], best[place] = atom, score


@helper
def _search_tile(search: Search, dictionary: Dictionary, sheet: int, center: tuple[int, int], box: Box) -> None:
    dy, dx = max(box[0] - center[0], center[0] + 1 - box[1], 0), max(box[2] - center[1], center[1] + 1 - box[3], 0)
    if box[2] >= box[3] or search.per_distance * (dy * dy + dx * dx) >= search.best[-1]:
        return
    top, bottom, left, right = box = _trim(dictionary.nearest[sheet], box, search.limit)
    if top >= bottom:
        return
    (_, channels, height, width), radius = dictionary.values.shape, dictionary.radius
    pitch = right - left + 2 * radius
    _start_scores(search, dictionary.nearest[sheet], center, box, pitch)
    for channel in range(channels):
        for y in range(bottom - top + 2 * radius):
            row, out = dictionary.values[sheet, channel, top - radius + y, left - radius :], search.pixels[y * pitch :]
            for x in range(pitch):
                out[x] = row[x]
        if not _add_mismatch(search, pitch, channel, search.scores[: (bottom - top) * pitch - 2 * radius]):
            return
    for y in range(top, bottom):
        line, bar, alive = search.scores[(y - top) * pitch :], search.best[-1], False
        for i in range(right - left):
            alive |= line[i] < bar
        for i in range((right - left) * alive):
            if line[i] < search.best[-1]:
                _insert(search, (sheet * channels * height + y) * width + left + i, line[i])


@kernel
def screen_atoms(
    dictionary: Dictionary,
    y: int,
    x: int,
    level: Real,
    limit: Real,
    reach: int,
    most: int,
    places: Array,
    signal: Array,
) -> Array:
    """The `most` atoms within `reach` that are closest to the (channels, n) `signal`, whose pixels are at `places`."""
    rings = (2 * reach + TILE) // TILE // 2
    side, room = -(-(2 * reach + 1) // (2 * rings + 1)), np.empty((2, (TILE + 2 * dictionary.radius) ** 2), np.float32)
    per_distance = np.float32(NEARNESS * len(signal) * PROBES / reach**2)
    atoms, best = np.empty(most, np.int64), np.full(most, UNUSABLE)
    search = Search(places, signal, limit, per_distance, room[0], room[1], atoms, best)
    for ring in range(rings + 1):
        for sheet in range(len(dictionary.values)):
            center = center_in(dictionary, sheet, y, x, level)
            top, bottom, left, right = window(dictionary.nearest[sheet], center, reach)
            for i in range(-ring, ring + 1):
                for j in range(-ring, ring + 1, 1 if abs(i) == ring else 2 * ring):
                    row, column = center[0] + i * side - side // 2, center[1] + j * side - side // 2
                    box = max(row, top), min(row + side, bottom), max(column, left), min(column + side, right)
                    _search_tile(search, dictionary, sheet, center, box)
    return atoms[: np.searchsorted(best, UNUSABLE)]
