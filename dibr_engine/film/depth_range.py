"""The depths that get the least and the most disparity, and how they move within a shot."""

import itertools
import math
from dataclasses import dataclass
from functools import singledispatch

import numpy as np

from dibr_engine.arrays import Array, Depth

_ROUNDING = 1e-5  # A range that is this small a share of the values is none.
_SAMPLE = 1 << 16
# At each end, two shares of the picture may be outliers: stray values, and then small things such as a snowflake.
_STRAY, _SMALL = 8 / _SAMPLE, 0.01
_FEWEST_STRAY, _MOST_STRAY = 8, 0.005
_TIP = 0.05  # Values within this share of the range beyond all the others are the tip of a surface, and no outliers.
# Where the rest spans less than this share of the range, or so few codes, a small thing is all there is to see.
_RELIEF, _RELIEF_CODES = 0.005, 8
# The seconds in which a range goes most of the way (1 - 1/e) to a frame's own.
_WIDENING, _NARROWING = 0.4, 1.0
SETTLING = 3 * _NARROWING  # After so long, where a range started matters about as much as one more frame does.
_LAG = 3  # A frame's own range is never more than so many times wider.
_SUBJECT = 0.75  # The quantile of depth, in the middle of the picture, that is taken for what the viewer looks at.


@dataclass(frozen=True)
class DepthRange:
    """In inverse depth. `subject` lies between the two ends."""

    far: float = 0
    near: float = 0
    subject: float = 0

    @classmethod
    def of(cls, depth: Depth, noise: float, code: float) -> "DepthRange":
        """Without outliers. Depth that spans no more than `noise` is flat. `code` is its step, or 0 for none."""
        spread, middle = samples_of(depth)
        values = np.sort(spread)
        values = _trimmed(values, min(max(int(_STRAY * values.size), _FEWEST_STRAY), int(_MOST_STRAY * values.size)))
        rest = _trimmed(values, int(_SMALL * values.size))
        if rest[-1] - rest[0] > max(_RELIEF * (values[-1] - values[0]), noise, _RELIEF_CODES * code):
            values = rest
        far, near = float(values[0]), float(values[-1])
        if near - far <= noise:
            return cls(far, far, far)
        return cls(far, near, min(max(float(np.sort(middle, axis=None)[int(_SUBJECT * middle.size)]), far), near))

    @property
    def span(self) -> float:
        span = self.near - self.far
        return span if span > max(_ROUNDING * max(abs(self.near), abs(self.far)), 1e-15) else 0

    def following(self, own: "DepthRange", seconds: float) -> "DepthRange":
        """The range `seconds` later, for a frame whose own is `own`. It widens faster than it narrows."""
        if not self.span:
            return own
        quick, slow = (-math.expm1(-max(seconds, 0) / time) for time in (_WIDENING, _NARROWING))
        whole = max(own.near, self.near) - min(own.far, self.far)
        if whole > _LAG * self.span:
            quick = max(quick, (whole / _LAG - self.span) / (whole - self.span))
        far = self.far + (quick if own.far < self.far else slow) * (own.far - self.far)
        near = self.near + (quick if own.near > self.near else slow) * (own.near - self.near)
        return DepthRange(far, near, min(max(self.subject + slow * (own.subject - self.subject), far), near))


@singledispatch
def samples_of(depth: Array) -> tuple[Array, Array]:
    """Evenly spaced values from all over it, and from its middle.

    A step that shares no factor with the width meets every column, and so thin poles too.
    """
    step = next(n for n in itertools.count(math.ceil(depth.size / _SAMPLE)) if math.gcd(n, depth.shape[1]) == 1)
    middle = (slice(side // 4, side - side // 4, side // 64 + 1) for side in depth.shape)
    return depth.reshape(-1)[::step], depth[*middle]


def _trimmed(values: Depth, count: int) -> Depth:
    """Sorted values, less those among the outermost `count` that stand apart."""
    low, high = values[count], values[-1 - count]
    tip = _TIP * (high - low)
    return values[np.searchsorted(values, low - tip) : np.searchsorted(values, high + tip, "right")]
