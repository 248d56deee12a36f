"""Whether another frame shows a piece's rim as the present frame does."""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Real, helper, kernel
from dibr_fillers.temporal.sight import HALF, SAME_COLOR, ZERO, Color, Sight, difference, find, pixel_color, place

AGREES, SILENT, MOVED, DIFFERS = range(4)  # A rim is SILENT where too little of it shows in both frames.
LEAST_POINTS, LEAST_SHARE = 4, 0.15  # Of the rim, which the other frame must show.
DEPTH_TOLERANCE = np.float32(1.5)  # Pixels of parallax.
ADJACENT: Real = np.int64(1)  # A plain 1 would have numba compile `find` a second time.
MOST_GONE = 0.15  # The share of the rim that the other frame may see through. Beyond it, the surface has moved.
# The colours may differ on average by NOISE of the peak and TEXTURE of the rim's own contrast, once a difference in
# lighting of up to LIGHTING is taken out.
NOISE, TEXTURE, LIGHTING = np.float32(0.005), np.float32(0.45), np.float32(0.05)
DOUBT = np.float32(2.5)  # So much of that difference may be chance, in standard errors. Applying it would flicker.


class Rims(NamedTuple):
    """What the present frame shows beside each piece."""

    now: Sight
    points: Array  # (P, RIM_POINTS, 7): x, y, depth, the margin before that, and the colour.
    counts: Array  # (P,): how many of them it shows.
    means: Array  # (P, 3): their colour, which is far from all real ones if there are none.

    @classmethod
    def read(cls, places: Array, now: Sight, clearance: int) -> "Rims":
        points, counts = np.zeros((*places.shape[:2], 7), np.float32), np.zeros(len(places), np.int64)
        _read(places, now, clearance, points, counts)
        means = np.full((len(places), 3), -4 * now.peak)
        np.divide(points.sum(axis=1)[:, 4:], counts[:, None], out=means, where=counts[:, None] > 0)
        return cls(now, points, counts, means)


@kernel
def _read(places: Array, now: Sight, clearance: int, points: Array, counts: Array) -> None:
    for piece in range(len(places)):
        for k in range(places.shape[1]):
            at = places[piece, k]
            _, clear, u, v, depth = find(now, at[0], at[1], at[2], at[3], clearance)
            if clear and abs(depth - at[2]) <= at[3] - at[2]:
                out = points[piece, counts[piece]]
                out[0], out[1], out[2], out[3] = at[0], at[1], depth, at[3] - at[2]
                out[4], out[5], out[6] = pixel_color(now, u, v)
                counts[piece] += 1


@helper
def is_ghost(rims: Rims, piece: int, x: Real, y: Real, depth: Real, color: Color) -> bool:
    """Whether a point has the colour that hides it now, and not its rim's. It is then the occluder at a wrong depth."""
    (inside, u, v, _, _), mean = place(rims.now, x, y, depth), rims.means[piece]
    bound = min(HALF * difference(color, (mean[0], mean[1], mean[2])), SAME_COLOR * rims.now.peak)
    return inside and difference(color, pixel_color(rims.now, u, v)) < bound


@helper
def check_rim(rim: Array, other: Sight, pairs: Array, offset: Array) -> int:
    """If it AGREES, `offset` is set to what the other frame lacks, in three colours and depth.

    `pairs` is room to work.
    """
    count = gone = 0
    for point in rim:
        _, clear, u, v, depth = find(other, point[0], point[1], point[2], point[2] + point[3], ADJACENT)
        if clear and depth < point[2] - DEPTH_TOLERANCE * other.pixel:
            gone += 1
        elif clear:
            color = pixel_color(other, u, v)
            for channel in range(3):
                pairs[count, 0, channel], pairs[count, 1, channel] = point[4 + channel], color[channel]
            pairs[count, 0, 3], pairs[count, 1, 3], count = point[2], depth, count + 1
    if gone > MOST_GONE * count:
        return MOVED
    if count < max(LEAST_POINTS, LEAST_SHARE * len(rim)):
        return SILENT
    misfit = contrast = lighting = ZERO
    for channel in range(4):
        ours = theirs = ZERO
        for k in range(count):
            ours, theirs = ours + pairs[k, 0, channel], theirs + pairs[k, 1, channel]
        ours, offset[channel] = ours / np.float32(count), (ours - theirs) / np.float32(count)
        for k in range(count if channel < 3 else 0):
            misfit += abs(pairs[k, 0, channel] - pairs[k, 1, channel] - offset[channel])
            contrast += abs(pairs[k, 0, channel] - ours)
            lighting = max(lighting, abs(offset[channel]))
    doubt = DOUBT * misfit / np.float32(3 * count * np.sqrt(count))
    for channel in range(3):
        offset[channel] -= min(max(offset[channel], -doubt), doubt)
    agrees = lighting <= LIGHTING * other.peak and misfit <= 3 * count * NOISE * other.peak + TEXTURE * contrast
    return AGREES if agrees else DIFFERS
