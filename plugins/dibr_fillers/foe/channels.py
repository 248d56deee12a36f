"""A view as the model sees it: intensity and disparity, both from 0 to 255 and unrounded."""

from dataclasses import dataclass

import numpy as np

from dibr_engine import Array, View

PEAK = 255
PERCENTILES = (1, 99)  # Of the known disparity: these become 0 and PEAK.
# The least range, as a share of the whole one. A wall with a small object before it would else be all noise.
LEAST_SHARE = 0.1
# Shading and texture change the intensity more than the tint, so a change of tint tells more of a new surface.
TINT_WEIGHT = 2


@dataclass(frozen=True)
class DisparityScale:
    """The prior is not scale-free, so training and inference share this one rule."""

    far: float
    span: float

    @classmethod
    def of(cls, known: Array) -> "DisparityScale":
        far, near = np.percentile(known, PERCENTILES).tolist()
        return cls(far, max(near - far, LEAST_SHARE * float(np.ptp(known))))

    def to_disparity(self, inverse_depth: Array) -> Array:
        return (inverse_depth - self.far) * (PEAK / self.span if self.span else 0)

    def to_inverse_depth(self, disparity: Array) -> Array:
        return disparity * (self.span / PEAK) + self.far


def model_image(view: View, channels: int) -> tuple[Array, DisparityScale]:
    """(channels, H, W) float32, with disparity last. Some depth must be known."""
    scale = DisparityScale.of(view.inverse_depth[~view.depth_holes])
    planes = view.luma * (PEAK / view.space.peak), scale.to_disparity(view.inverse_depth)
    return np.stack(planes[-channels:], dtype=np.float32), scale


def tints(view: View) -> list[Array]:
    """Red and blue less the intensity, on its scale and weighted."""
    space = view.space.rgb
    rgb = view.space.convert(view.color, space)
    return list((rgb[::2] - space.luma(rgb)) * np.float32(TINT_WEIGHT * PEAK / space.peak))
