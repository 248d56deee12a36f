"""Hierarchical hole filling (Solh and AlRegib): reduce until no hole is left, then expand into the holes."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from dibr_engine import Array, Context, FillerOptions, FillerSpec, View, hookimpl

# With depth_adaptive, the farthest pixel weighs this many times the nearest.
_BACKGROUND_PREFERENCE = 100


class Options(FillerOptions):
    depth_adaptive: bool = Field(False, description="Weight the background more than the foreground.")


def depth_weights(view: View) -> Array:
    """Weights that fall exponentially from the farthest depth to the nearest."""
    known = view.inverse_depth[~view.depth_holes]
    if not known.size or known.min() == known.max():
        return np.ones(view.holes.shape, np.float32)
    nearness = np.where(view.depth_holes, 1, (view.inverse_depth - known.min()) / np.ptp(known))
    return (_BACKGROUND_PREFERENCE**-nearness).astype(np.float32)


def reduce(picture: Array, weights: Array) -> tuple[Array, Array]:
    """Halve with a 5x5 Gaussian that averages known pixels only. The weight of a hole is 0."""
    total = cv2.pyrDown(weights)
    known_share = cv2.pyrDown((weights > 0).astype(np.float32))
    sums = np.stack([cv2.pyrDown(plane * weights) for plane in picture])
    tiny = np.finfo(np.float32).tiny
    return sums / np.maximum(total, tiny), total / np.maximum(known_share, tiny)


def fill_level(picture: Array, weights: Array) -> Array:
    """`picture` with its holes replaced by the expanded level above it."""
    if weights.all():
        return picture
    coarse = fill_level(*reduce(picture, weights))
    holes = weights == 0
    filled = picture.astype(np.float32)
    for plane, small in zip(filled, coarse, strict=True):
        np.copyto(plane, cv2.pyrUp(small)[: holes.shape[0], : holes.shape[1]], where=holes)
    return filled


@dataclass(frozen=True)
class Hierarchical:
    options: Options

    def fill(self, view: View, context: Context) -> View:
        if view.holes.all():
            return view
        if view.on_device:
            from dibr_fillers.hhf import gpu

            return gpu.fill(view, _BACKGROUND_PREFERENCE if self.options.depth_adaptive else 1)
        weights = (~view.holes).astype(np.float32)
        if self.options.depth_adaptive:
            weights *= depth_weights(view)
        return view.filled(color=np.rint(fill_level(view.color, weights)).astype(view.color.dtype))


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    return [
        FillerSpec(
            "hhf", "Hierarchical hole filling (Solh and AlRegib).", Hierarchical, Options, quick=True, on_device=True
        )
    ]
