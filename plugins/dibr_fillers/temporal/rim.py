"""Whether another frame can be trusted for a piece: it must show the piece's rim as the present frame does."""

import numpy as np

from dibr_engine import Array, Real, helper, kernel
from dibr_fillers.temporal.sight import ZERO, Sight, find, sample

LEAST_POINTS, LEAST_SHARE = 4, 0.15  # Of the rim, which the other frame must show.
DEPTH_TOLERANCE = np.float32(1.5)  # Pixels of parallax.
MOST_GONE = 0.15  # The share of the rim that the other frame may see through. Beyond it, the surface has moved.
# The colours may differ on average by NOISE of the peak and TEXTURE of the rim's own contrast, once a difference in
# lighting of up to LIGHTING is taken out.
NOISE, TEXTURE, LIGHTING = np.float32(0.005), np.float32(0.45), np.float32(0.05)
DOUBT = np.float32(2.5)  # So much of that difference may be chance, in standard errors. Applying it would flicker.


@kernel
def read_rims(places: Array, now: Sight) -> tuple[Array, Array]:
    """For each piece, the (x, y, depth, margin, three colours) of the places that `now` shows, and their number."""
    rims, counts = np.empty((*places.shape[:2], 7), np.float32), np.zeros(len(places), np.int64)
    for piece in range(len(places)):
        for place in places[piece]:
            seen, u, v, depth = find(now, place[0], place[1], place[2], place[3], now.clearance)
            if seen and abs(depth - place[2]) <= place[3] - place[2]:
                out = rims[piece, counts[piece]]
                out[0], out[1], out[2], out[3] = place[0], place[1], depth, place[3] - place[2]
                sample(now, u, v, out[4:])
                counts[piece] += 1
    return rims, counts


@helper
def check_rim(rim: Array, other: Sight, peak: Real, pairs: Array, offset: Array) -> bool:
    """If it passes, `offset` is what the other frame lacks, in three colours and depth, and then the rim's mean.

    `pairs` is room to work.
    """
    count = gone = 0
    for point in rim:
        seen, u, v, depth = find(other, point[0], point[1], point[2], point[2] + point[3], 1)
        if seen and depth < point[2] - DEPTH_TOLERANCE * other.pixel:
            gone += 1
        elif seen:
            sample(other, u, v, pairs[count, 1])
            for channel in range(3):
                pairs[count, 0, channel] = point[4 + channel]
            pairs[count, 0, 3], pairs[count, 1, 3], count = point[2], depth, count + 1
    if count < max(LEAST_POINTS, LEAST_SHARE * len(rim)) or gone > MOST_GONE * count:
        return False
    misfit = contrast = lighting = ZERO
    for channel in range(4):
        ours = theirs = ZERO
        for k in range(count):
            ours, theirs = ours + pairs[k, 0, channel], theirs + pairs[k, 1, channel]
        ours, offset[channel] = ours / np.float32(count), (ours - theirs) / np.float32(count)
        offset[4 + channel] = ours
        for k in range(count if channel < 3 else 0):
            misfit += abs(pairs[k, 0, channel] - pairs[k, 1, channel] - offset[channel])
            contrast += abs(pairs[k, 0, channel] - ours)
            lighting = max(lighting, abs(offset[channel]))
    doubt = DOUBT * misfit / np.float32(3 * count * np.sqrt(count))
    for channel in range(3):
        offset[channel] -= min(max(offset[channel], -doubt), doubt)
    return lighting <= LIGHTING * peak and misfit <= 3 * count * NOISE * peak + TEXTURE * contrast
