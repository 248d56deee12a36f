"""The background of a hole that has foreground on both sides, as the unwarped sources show it."""

import numpy as np

from dibr_engine import Array, Context, View, look_behind
from dibr_fillers.spans import OUTSIDE, SAME_SURFACE_PIXELS, Spans

CLEARLY_BEHIND = 2 * SAME_SURFACE_PIXELS


def may_hide(view: View, context: Context) -> bool:
    """Nothing is hidden from the view's own position. There, as in depth repair, a source has the view's holes."""
    return not all(np.array_equal(source.camera.center, view.camera.center) for source in context.sources)


def hidden_background(view: View, spans: Spans, context: Context) -> Array:
    """(N, 2, 4): the colour and inverse depth beside each end of each span, in the sources.

    The depth is OUTSIDE unless it lies clearly behind both ends.
    """
    hidden = np.full((len(spans.y), 2, 4), OUTSIDE)
    if not may_hide(view, context):
        return hidden
    between = np.flatnonzero((spans.depths[:, 0] < OUTSIDE) & (spans.depths[:, 1] < OUTSIDE))
    edges = np.zeros((len(between), 2, 4), np.float32)
    edges[..., 0], edges[..., 1], edges[..., 2] = spans.ends[between], spans.y[between, None], (1, -1)
    found, seen = look_behind(view, context.sources, edges.reshape(-1, 4), context.depth_step)
    farther_end = np.minimum(spans.depths[between, 0], spans.depths[between, 1]).repeat(2)
    clearly_behind = found[:, 3] < farther_end - CLEARLY_BEHIND * context.depth_step
    found[~(seen & clearly_behind), 3] = OUTSIDE
    hidden[between] = found.reshape(-1, 2, 4)
    return hidden
