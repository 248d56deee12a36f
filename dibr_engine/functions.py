"""Plain functions as fillers. They get arrays of their own, and are not called where nothing is known."""

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dibr_engine.arrays import Array, Mask
from dibr_engine.view import View

FillFunction = Callable[..., Array]
_OVERSHOOT = 2  # No filler's ringing takes its values to this many times the end of their scale.
_DARK = 8  # Below this many times the end of a smaller scale, a picture's own codes could be taken for that scale.


@dataclass(frozen=True)
class ColorFunction:
    function: FillFunction

    def fill(self, view: View, context: object) -> View:
        if view.holes.all():
            return view
        more = {"inverse_depth": view.inverse_depth.copy()} if _takes(self.function, "inverse_depth") else {}
        result = self.function(view.rgb, view.holes.copy(), **more)
        pixels = _inside(view.holes, result, (*view.holes.shape, 3)).T
        _require_same_scale(np.asarray(result), pixels, view)
        color, space = view.color.copy(), view.space.rgb
        color[:, view.holes] = space.convert(np.rint(pixels).clip(0, space.peak).astype(space.dtype), view.space)
        return view.filled(color=color)


@dataclass(frozen=True)
class DepthFunction:
    function: FillFunction

    def fill(self, view: View, context: object) -> View:
        if (holes := view.depth_holes).all():
            return view
        depth, more = view.inverse_depth.copy(), {"rgb": view.rgb} if _takes(self.function, "rgb") else {}
        depth[holes] = _inside(holes, self.function(depth.copy(), holes.copy(), **more), holes.shape)
        return view.filled(inverse_depth=depth)


def unwrapped(function: FillFunction) -> Callable[..., object]:
    """What has the name and the docstring: the function inside a partial, or the class of a callable object."""
    while isinstance(function, functools.partial):
        function = function.func
    return function if hasattr(function, "__name__") else type(function)


def _require_same_scale(result: Array, pixels: Array, view: View) -> None:
    """Refuse a result that would paint the holes black or white. `pixels` are those of it that lie in them."""
    peak = view.space.rgb.peak
    wanted = f"for a picture whose codes run from 0 to {peak}; return it on the scale of rgb"
    if result.dtype.kind in "iu" and np.iinfo(result.dtype).max <= 255 < peak:
        raise ValueError(f"returned {result.dtype} {wanted}")
    if pixels.mean() > _OVERSHOOT * peak:
        raise ValueError(f"returned values up to {pixels.max():g} {wanted}")
    for end in (1, 255) if result.dtype.kind == "f" else ():
        small = end < peak and 0 < pixels.max() < _OVERSHOOT * end and not (result >= _OVERSHOOT * end).any()
        if small and view.rgb[~view.holes].mean() > _DARK * end:
            raise ValueError(f"returned floats from 0 to {end} {wanted}")


def _takes(function: FillFunction, name: str) -> bool:
    """Whether it has such a parameter after the two that it always gets."""
    with suppress(ValueError):  # A compiled function may have no signature.
        return name in list(inspect.signature(function).parameters)[2:]
    return False


def _inside(holes: Mask, result: Array | None, shape: tuple[int, ...]) -> Array:
    if result is None:
        raise TypeError("returned None, not the filled picture")
    if (result := np.asarray(result)).shape != shape:
        raise ValueError(f"returned shape {result.shape} for a picture of {shape}")
    if not np.isfinite(values := result[holes]).all():
        raise ValueError("returned values that are not finite")
    return values
