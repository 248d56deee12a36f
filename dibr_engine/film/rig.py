"""Two eyes as a rig of target cameras beside a picture that has depth but no calibration."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import get_args

from dibr_engine.camera import Camera
from dibr_engine.defaults import CONVERGENCE, STRENGTH, Convergence, DepthKind, Eye
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError, require_choice
from dibr_engine.film.depth_range import DepthRange
from dibr_engine.view import Gray

MAX_STRENGTH = 100
_VIDEO_BLACK = 16


@dataclass(frozen=True)
class StereoRig:
    """The settings that place the eyes; `dibr_engine.stereo_pair` describes them."""

    strength: float = STRENGTH
    convergence: Convergence = CONVERGENCE
    keep: Eye | None = None
    disparity_scale: float | None = None
    depth_kind: DepthKind = "inverse"
    invalid: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= MAX_STRENGTH:
            raise DibrError(f"strength must be from 0 to {MAX_STRENGTH} percent of the width, not {self.strength}")
        if self.convergence != "auto" and not (isinstance(self.convergence, Real) and 0 <= self.convergence <= 1):
            raise DibrError(
                f"convergence must be auto, or from 0 (the farthest) to 1 (the nearest), not {self.convergence}"
            )
        if self.invalid is not None and not math.isfinite(self.invalid):  # These are always unknown.
            object.__setattr__(self, "invalid", None)
        if self.keep is not None:
            require_choice("keep", self.keep, get_args(Eye))
        require_choice("depth kind", self.depth_kind, get_args(DepthKind))
        if self.disparity_scale is not None:
            if not 1e-6 <= self.disparity_scale < math.inf:
                raise DibrError(f"the disparity scale must be a positive number, not {self.disparity_scale}")
            if self.depth_kind != "inverse":
                raise DibrError(f"a disparity scale cannot be used with {self.depth_kind} depth")

    def coding(self, depth: Gray) -> DepthCoding:
        coding = DepthCoding.relative(self.depth_kind, depth.bits)
        if coding.metric and depth.bits and depth.full_range is False:  # Only a distance has a zero that matters.
            coding = replace(coding, offset=-(_VIDEO_BLACK << depth.bits - 8))
        return replace(coding, invalid=self.invalid, full_range=bool(depth.full_range))

    @property
    def left_eye(self) -> float:
        """How far it lies to the right of the source, as a share of the distance between the eyes."""
        return {None: -0.5, "left": 0, "right": -1}[self.keep]

    def pixels_per_depth(self, width: int, extent: DepthRange) -> float:
        """The disparity between the eyes for one unit of inverse depth."""
        if self.disparity_scale:
            return 1 / self.disparity_scale
        return self.strength / 100 * width / extent.span if extent.span else 0

    def camera(self, place: complex, width: int, size: tuple[int, int], extent: DepthRange) -> Camera:
        """Of `size`, for a picture whose whole width is `width`.

        The left eye's `place` is 0, and the right one's 1. An imaginary part leads down.
        """
        x = (self.left_eye + place) * self.pixels_per_depth(width, extent)
        return Camera.frontal(size, x=x, shift=x * self.screen(extent))

    def disparities(self, width: int, extent: DepthRange, own: DepthRange) -> tuple[float, float]:
        """Of a frame's `own` farthest and nearest depth, in percent of the width. Positive is before the screen."""
        scale, screen = 100 * self.pixels_per_depth(width, extent) / width, self.screen(extent)
        far, near = (min(max(depth, extent.far), extent.near) for depth in (own.far, own.near))
        return scale * (far - screen), scale * (near - screen)

    def screen(self, extent: DepthRange) -> float:
        """The inverse depth that has no disparity."""
        if self.disparity_scale:
            return 0
        return extent.subject if isinstance(self.convergence, str) else extent.far + self.convergence * extent.span
