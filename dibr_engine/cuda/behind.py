"""`look_behind`, for one edge at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dibr_engine.arrays import Depth, Real
from dibr_engine.cuda.loops import on_device
from dibr_engine.view import View
from dibr_engine.warp.behind import follow, look
from dibr_engine.warp.blend import AGREE_PIXELS, proximity
from dibr_engine.warp.geometry import ZERO, Baseline

Lookouts = tuple[tuple[Any, ...], ...]


def lookouts(view: View, sources: Sequence[View], pixel: float) -> Lookouts:
    """What `seen_behind` needs of each source. `pixel` is the inverse depth of one pixel of parallax."""
    return tuple(
        (
            source.space.convert(source.color, view.space),
            source.inverse_depth,
            Baseline.between(source.camera, view.camera).backward,
            weight,
            AGREE_PIXELS * np.float32(pixel),
        )
        for source, weight in zip(sources, proximity(sources, view.camera), strict=True)
    )


@on_device
def seen_behind(sources: Lookouts, depth: Depth, x: Real, y: Real, dx: Real, dy: Real) -> tuple[Real, ...]:
    """Three colour channels, the inverse depth, and a weight that is 0 where no source sees the pixel."""
    a = b = c = far = total = ZERO
    for color, source_depth, backward, say, tolerance in sources:
        found = look(color, source_depth, follow(depth, backward, x, y, dx, dy), tolerance)
        weight = say * found[4]
        a, b, c = a + weight * found[0], b + weight * found[1], c + weight * found[2]
        far, total = far + weight * found[3], total + weight
    return (a / total, b / total, c / total, far / total, total) if total else (a, b, c, far, total)
