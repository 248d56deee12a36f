"""The picture that one pass fills."""

from typing import NamedTuple

from dibr_engine import Array, Depth, Mask, Real, helper


class Canvas(NamedTuple):
    """Colour and depth are float32 from 0 to 1, and 1 is the nearest. In the depth pass, `depth` is `values[0]`."""

    values: Array  # (channels, H, W)
    luma: Array  # (channels,): the weights that give the intensity.
    known: Mask  # The source region, which grows as patches are filled.
    depth: Depth
    depth_complete: bool  # Whether `depth` is known in the holes too, as it is in the colour pass.
    far_over_near: Real  # MaxZ / MinZ, or 1 for depth that is only relative.
    level: Depth  # For a hole pixel: the depth of its background.
    limit: Depth  # For a hole pixel: whatever is nearer than this is its foreground.
    radius: int  # A patch is 2 * radius + 1 pixels wide.


@helper
def around(center: int, radius: int, length: int) -> tuple[int, int]:
    """The half-open range within `radius` of `center` that lies inside the picture."""
    return max(center - radius, 0), min(center + radius + 1, length)
