"""The split of foreground from background, which each hole makes for itself from the depths on its two sides."""

from dataclasses import replace

import numpy as np

from dibr_engine import Context, Depth, View
from dibr_fillers.hidden import hidden_background
from dibr_fillers.spans import OUTSIDE, SAME_SURFACE_PIXELS, Spans

# Background reaches this many pixels of parallax toward the camera, so that a slanted surface stays one layer.
LEAST_MARGIN = 2 * SAME_SURFACE_PIXELS


def split_layers(view: View, context: Context) -> tuple[Depth, Depth]:
    """The depth of each pixel's background, and the margin in front of that beyond which its foreground begins.

    In a hole, the background is the farther side, and the margin goes half way to the nearer one. Some depth must be
    known.
    """
    if context.vertical:
        level, margin = split_layers(view.transposed(), replace(context, vertical=False))
        return level.T.copy(), margin.T.copy()
    view, least = replace(view, holes=view.depth_holes), LEAST_MARGIN * context.depth_step
    spans = Spans.of(view)
    far = np.minimum(spans.depths, hidden_background(view, spans, context)[..., 3]).min(axis=1)
    near, lengths = spans.depths.max(axis=1), np.diff(spans.ends)[:, 0] - 1
    level, margin = view.inverse_depth.copy(), np.full(view.holes.shape, least, np.float32)
    level[view.holes] = far.repeat(lengths)
    margin[view.holes] = np.maximum((near - far) / 2 * (near < OUTSIDE), least).repeat(lengths)
    # A row that is all hole has no sides, and takes those of the closest row that has.
    blank = spans.y[far == OUTSIDE]
    others = np.setdiff1d(np.arange(len(level)), blank)
    closest = others[np.rint(np.interp(blank, others, np.arange(len(others)))).astype(int)]
    level[blank], margin[blank] = level[closest], margin[closest]
    return level, margin
