"""Two eyes as a rig of target cameras beside a picture that has depth but no calibration."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import get_args

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth
from dibr_engine.camera import Camera
from dibr_engine.defaults import CONVERGENCE, STRENGTH, DepthKind, Eye
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import DibrError, require_choice
from dibr_engine.view import Gray, Picture, View
from dibr_engine.warp.sharpen import sharpen_edges
from dibr_engine.warp.unknown import complete_depth

SOURCE = "input"  # The name of the one source view.
MAX_STRENGTH = 100
# A range of depth that is this small a share of the values is rounding, and the picture is flat.
_FLAT = 1e-5
# The time in which a range that has become too wide closes most of the way (1 - 1/e) on the frame's own.
_SETTLING_SECONDS = 1.0
# Outliers are sought in a sample of at most this many values. At each end, this many of them may be outliers: 250
# pixels at 1080p. In a tiny picture it is no more than the given share.
_SAMPLE, _OUTLIERS, _OUTLIER_SHARE = 1 << 16, 8, 0.005
# Values that lie within this share of the range beyond all the others are the tip of a surface, and no outliers.
_TIP = 0.1


@dataclass(frozen=True)
class DepthRange:
    """The inverse depths that get the least and the most disparity."""

    far: float
    near: float

    @classmethod
    def without_outliers(cls, whole: "DepthRange", sample: Depth) -> "DepthRange":
        """`whole`, less an end that only a few stray values reach."""
        if not (count := min(_OUTLIERS, int(_OUTLIER_SHARE * sample.size))):
            return whole
        far, near = np.sort(sample)[[count, -1 - count]].tolist()
        tip = _TIP * (near - far)
        return cls(far if whole.far < far - tip else whole.far, near if whole.near > near + tip else whole.near)

    @property
    def span(self) -> float:
        span = self.near - self.far
        return span if span > max(_FLAT * max(abs(self.near), abs(self.far)), 1e-15) else 0

    def following(self, own: "DepthRange", seconds: float) -> "DepthRange":
        """The range `seconds` later, for a frame whose extremes are `own`.

        It widens at once, so that the strength is never exceeded, and narrows slowly, so that the scene does not pump.
        """
        if not self.span:
            return own
        share = -math.expm1(-max(seconds, 0) / _SETTLING_SECONDS)
        far, near = self.far + share * (own.far - self.far), self.near + share * (own.near - self.near)
        return DepthRange(min(far, own.far), max(near, own.near))


@dataclass(frozen=True)
class StereoRig:
    """The settings that place the eyes; `dibr_engine.stereo_pair` describes them."""

    strength: float = STRENGTH
    convergence: float = CONVERGENCE
    keep: Eye | None = None
    disparity_scale: float | None = None
    depth_kind: DepthKind = "inverse"
    invalid: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= MAX_STRENGTH:
            raise DibrError(f"strength must be from 0 to {MAX_STRENGTH} percent of the width, not {self.strength}")
        if not 0 <= self.convergence <= 1:
            raise DibrError(f"convergence must be from 0 (the farthest) to 1 (the nearest), not {self.convergence}")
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
        return replace(coding, invalid=self.invalid, full_range=bool(depth.full_range))

    def source(self, picture: Picture, depth: Gray, *, plain: bool, stretch: float = 1) -> tuple[View, DepthRange]:
        """The view that the eyes are made from, and its own range of depth."""
        coding, camera = self.coding(depth), Camera.frontal(picture.size)
        view = coding.view(picture, depth.values, camera, smooth=not self.disparity_scale, stretch=stretch)
        if view.depth_holes.all():  # Nothing to go by: both eyes get the picture as it is.
            return view.filled(inverse_depth=np.zeros_like(view.inverse_depth)), DepthRange(0, 0)
        complete = complete_depth(view)
        view, whole = view if plain else complete, DepthRange(*cv2.minMaxLoc(complete.inverse_depth)[:2])
        if self.disparity_scale:  # True disparity is taken at its word.
            return view, whole
        # Sampled before it is enlarged, while a stray pixel is still one pixel.
        sample, unknown = coding.decode(_sample(depth.values))
        extent = DepthRange.without_outliers(whole, sample[~unknown])
        if extent != whole:  # Outliers would get more disparity than the strength allows.
            view.inverse_depth.clip(extent.far, extent.near, out=view.inverse_depth)
        if not plain and (parallax := self.pixels_per_depth(picture.size[0], extent)):
            sharpen_edges(view, 1 / (parallax * (1 if self.keep else 0.5)))
        return view, extent

    def share(self, eye: Eye) -> float:
        """How far an eye lies to the right of the source, as a share of the distance between the eyes."""
        left = {None: -0.5, "left": 0, "right": -1}[self.keep]
        return left if eye == "left" else left + 1

    def pixels_per_depth(self, width: int, extent: DepthRange) -> float:
        """The disparity between the eyes for one unit of inverse depth."""
        if self.disparity_scale:
            return 1 / self.disparity_scale
        return self.strength / 100 * width / extent.span if extent.span else 0

    def camera(self, eye: Eye, size: tuple[int, int], extent: DepthRange) -> Camera:
        x = self.share(eye) * self.pixels_per_depth(size[0], extent)
        return Camera.frontal(size, x=x, shift=x * self._screen(extent))

    def disparities(self, width: int, extent: DepthRange, own: DepthRange) -> tuple[float, float]:
        """Of a frame's `own` farthest and nearest depth, in percent of the width. Positive is before the screen."""
        scale, screen = 100 * self.pixels_per_depth(width, extent) / width, self._screen(extent)
        return scale * (own.far - screen), scale * (own.near - screen)

    def _screen(self, extent: DepthRange) -> float:
        return 0 if self.disparity_scale else extent.far + self.convergence * extent.span


def _sample(values: Array) -> Array:
    """Evenly spaced values. A step that shares no factor with the width meets every column, and so thin poles too."""
    step = next(n for n in itertools.count(math.ceil(values.size / _SAMPLE)) if math.gcd(n, values.shape[1]) == 1)
    return values.reshape(-1)[::step]
