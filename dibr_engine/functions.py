"""Plain functions as fillers. They get arrays of their own, and are not called where nothing is known."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dibr_engine.arrays import Array, Mask
from dibr_engine.view import View

FillFunction = Callable[..., Array]


@dataclass(frozen=True)
class ColorFunction:
    function: FillFunction

    def fill(self, view: View, context: object) -> View:
        if view.holes.all():
            return view
        more = {"inverse_depth": view.inverse_depth.copy()} if _takes(self.function, "inverse_depth") else {}
        pixels = _inside(view.holes, self.function(view.rgb, view.holes.copy(), **more), (*view.holes.shape, 3)).T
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
