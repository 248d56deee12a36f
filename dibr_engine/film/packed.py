"""Colour and depth in the two halves of one picture."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dibr_engine.defaults import Packing
from dibr_engine.errors import DibrError, about
from dibr_engine.io.altered import Altered
from dibr_engine.io.clip import Clip, Stored
from dibr_engine.io.gray import as_gray, require_no_chroma
from dibr_engine.io.reading import first_frame
from dibr_engine.view import Gray, Picture

_WHITE = 0.87  # Of the peak, in luma: video's white, less some ringing.
_GUTTER = 50  # The white pixels that Depth Anything's scripts put between the halves.


def halves(clip: Clip, packing: Packing) -> tuple[Clip, Clip]:
    """The left and the right half, or the top and the bottom one."""
    picture, axis = first_frame(clip).color(), 2 if packing == "sbs" else 1
    length = picture.color.shape[axis]
    half = (length - _GUTTER) // 2
    if (
        half < _GUTTER
        or picture.luma.take(range(half + 2, length - half - 2), axis - 1).min() < _WHITE * picture.space.peak
    ):
        half = length // 2
    if not half:
        raise DibrError(f"{clip.path}: is too small to have two halves")
    return Altered(clip, _cut(clip, axis, slice(half))), Altered(clip, _cut(clip, axis, slice(-half, None)))


def _cut(clip: Clip, axis: int, part: slice) -> Callable[[Stored], Stored]:
    def color(stored: Stored) -> Picture:
        picture = stored.color()
        return replace(picture, color=np.ascontiguousarray(picture.color[(slice(None),) * axis + (part,)]))

    def gray(stored: Stored) -> Gray:
        picture = color(stored)
        with about(clip.path):
            if picture.space.matrix == "rgb":
                return as_gray(picture.color.transpose(1, 2, 0))
            width, height = picture.size  # The colour bleeds across the seam.
            blue, red = picture.color[1:, height // 8 :, width // 8 :]
            require_no_chroma(blue, red, picture.space.bits)
        return Gray(picture.color[0], picture.space.bits, picture.space.full_range)

    return lambda stored: Stored(stored.time, lambda: color(stored), lambda: gray(stored))
