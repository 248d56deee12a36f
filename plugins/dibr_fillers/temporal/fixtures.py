"""Things that stand still in a hole, before its rim's surface: a post that someone is passing, say.

No rim vouches for them, so the frames must. A fixture is shown alike by frames that lie some time apart, and no frame
sees through it.
"""

from collections.abc import Sequence

import numpy as np

from dibr_engine import Array, Mask, Real, kernel
from dibr_fillers.temporal.paint import ANY_DEPTH
from dibr_fillers.temporal.pieces import Pieces, probe
from dibr_fillers.temporal.rim import DEPTH_TOLERANCE
from dibr_fillers.temporal.sight import HALF, SAME_COLOR, Sight, difference, find, nearest_around, pixel_color, place

PROBES = 4  # For each piece and frame. Each frame has its own.
STRIDE = 49471  # 0.755 of 2**16, which scatters the depths that probes start from whatever their places.
LEAST_APART = 3  # Frames.
BEHIND = np.float32(2)  # A fixture lies at least this many pixels of parallax behind what hides it now.
LIKENESS = SAME_COLOR / np.float32(3)  # Of the peak: two frames show the same spot.
EDGE: Real = np.int64(2)  # A frame sees through a point only if it does so this many pixels around it too.


def find_fixtures(
    pieces: Pieces, wanted: Mask, now: Sight, sights: Sequence[Sight], numbers: Array, clearance: int
) -> Array:
    """For each frame and piece, the inverse depth of the nearest fixture that the frame shows, or ANY_DEPTH."""
    frames = zip(sights, numbers, strict=True)
    claims = np.concatenate([_prospect(pieces, wanted, now, sight, number, clearance) for sight, number in frames])
    depths = np.full((len(sights), len(pieces.open)), ANY_DEPTH)
    if len(claims):
        standing, shown = np.ones(len(claims), bool), np.zeros((len(sights), len(claims)), bool)
        for sight, row in zip(sights, shown, strict=True):
            _testify(claims, sight, standing, row)
        times = np.broadcast_to(numbers[:, None], shown.shape)
        apart = times.max(0, where=shown, initial=numbers.min()) - times.min(0, where=shown, initial=numbers.max())
        frame, claim = np.nonzero(shown & standing & (apart >= LEAST_APART))
        np.maximum.at(depths, (frame, claims[claim, 0].astype(int)), claims[claim, 3])
    return depths


@kernel
def _prospect(pieces: Pieces, wanted: Mask, now: Sight, sight: Sight, number: int, clearance: int) -> Array:
    """Up to one claim for each piece: its number, and the x, y, depth and colour of a point that is hidden now."""
    claims, count = np.empty((len(wanted), 7), np.float32), 0
    for piece in range(len(claims)):
        if not (wanted[piece] and pieces.open[piece]):
            continue
        limit = pieces.fronts[piece] - BEHIND * sight.pixel
        for k in range(number * PROBES, (number + 1) * PROBES):
            x, y, _, least = probe(pieces, piece, k)
            start = least + np.float32((k * STRIDE & 0xFFFF) / 0x10000) * (limit - least)
            _, clear, u, v, depth = find(sight, x, y, start, limit, clearance)
            if not (clear and least < depth < limit):
                continue
            color, (inside, u, v, expected, _) = pixel_color(sight, u, v), place(now, x, y, depth)
            if inside and (
                now.depth[int(v + HALF), int(u + HALF)] < expected + BEHIND * now.pixel
                or difference(color, pixel_color(now, u, v)) < SAME_COLOR * now.peak  # The occluder, at a wrong depth.
            ):
                continue
            claim = claims[count]
            claim[0], claim[1], claim[2], claim[3] = piece, x, y, depth
            claim[4], claim[5], claim[6] = color
            count += 1
            break
    return claims[:count]


@kernel
def _testify(claims: Array, sight: Sight, standing: Array, shown: Array) -> None:
    """Mark the claims that the frame shows, and strike those that it sees through."""
    for i in range(len(claims)):
        claim = claims[i]
        inside, u, v, expected, _ = place(sight, claim[1], claim[2], claim[3])
        row, column = int(v + HALF), int(u + HALF)
        if standing[i] and inside and not sight.unknown[row, column]:
            there = sight.depth[row, column]
            if abs(there - expected) < sight.pixel:
                shown[i] = difference(pixel_color(sight, u, v), (claim[4], claim[5], claim[6])) < LIKENESS * sight.peak
            elif there < expected:
                around = nearest_around(sight.depth, row, column, EDGE)
                standing[i] = max(there, around) > expected - DEPTH_TOLERANCE * sight.pixel
