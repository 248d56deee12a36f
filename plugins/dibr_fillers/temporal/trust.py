"""Which pieces another frame can serve."""

import numpy as np

from dibr_engine import Array, Mask, helper, kernel
from dibr_fillers.temporal.pieces import Pieces, probe
from dibr_fillers.temporal.rim import AGREES, DIFFERS, Rims, check_rim, is_ghost
from dibr_fillers.temporal.sight import Sight, find, pixel_color

# Verdicts besides the rim's, from better to worse. Only a piece that is GLIMPSED may be judged again.
GLIMPSED, GHOST, UNSEEN = range(DIFFERS + 1, DIFFERS + 4)
# A frame serves a piece only if it shows this many of some open pixels. Slivers from many frames would not match.
LEAST_SEEN, PROBES = 3, 8


@helper
def _glance(pieces: Pieces, piece: int, rims: Rims, sight: Sight, clearance: int, haunted: bool) -> int:
    """The verdict of a few open pixels, which is AGREES if they raise no objection."""
    found = seen = ghosts = 0
    for k in range(PROBES):
        x, y, depth, limit = probe(pieces, piece, k)
        shown, clear, u, v, _ = find(sight, x, y, depth, limit, clearance)
        found, seen = found + shown, seen + clear
        if clear and haunted:
            ghosts += is_ghost(rims, piece, x, y, depth, pixel_color(sight, u, v))
        elif k + 1 == PROBES // 2 and not found:  # By far the commonest case, and each probe misses the cache.
            break
    if seen < LEAST_SEEN:
        return GLIMPSED if found else UNSEEN
    return GHOST if 2 * ghosts > seen else AGREES


@kernel
def judge(
    pieces: Pieces,
    wanted: Mask,
    rims: Rims,
    sight: Sight,
    verdicts: Array,
    offsets: Array,
    clearance: int,
    haunted: bool,
    same_instant: bool,
) -> int:
    """Judge the `wanted` pieces that are open. Returns the best of their verdicts.

    Ghosts are looked for if `haunted`. A view of the `same_instant` needs no rim, which the occluder usually hides.
    """
    pairs, best = np.empty((rims.points.shape[1], 2, 4), np.float32), UNSEEN
    for piece in range(len(wanted)):
        if wanted[piece] and pieces.open[piece]:
            if verdicts[piece] == GLIMPSED:
                verdicts[piece] = _glance(pieces, piece, rims, sight, clearance, haunted)
                if verdicts[piece] == AGREES and not same_instant:
                    verdicts[piece] = check_rim(rims.points[piece, : rims.counts[piece]], sight, pairs, offsets[piece])
            best = min(best, verdicts[piece])
    return best
