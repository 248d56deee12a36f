"""Colour and depth in the two halves of one picture."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dibr_engine.defaults import Packing
from dibr_engine.errors import DibrError, about
from dibr_engine.film.sampling import MOST_SAMPLES, fetch, spread
from dibr_engine.io.altered import Altered
from dibr_engine.io.clip import Clip, Stored
from dibr_engine.io.gray import as_gray, require_no_chroma
from dibr_engine.io.reading import Frames, select
from dibr_engine.view import Gray, Picture

_WHITE = 0.87  # Of the peak, in luma: video's white, less some ringing.
_GUTTER = 50  # The white pixels that Depth Anything's scripts put between the halves.
_BLUR = 2  # Pixels, at its edges.


def halves(clip: Clip, packing: Packing, frames: Frames) -> tuple[Clip, Clip]:
    """The left and the right half, or the top and the bottom one."""
    pictures = [each.color() for each in fetch(clip, spread(select(clip, frames), MOST_SAMPLES))]
    axis = 2 if packing == "sbs" else 1
    length = pictures[0].color.shape[axis]
    half = (length - _GUTTER) // 2
    if half < _GUTTER or not _has_gutter(pictures, axis, half):
        half = length // 2
    if not half:
        raise DibrError(f"{clip.path}: is too small to have two halves")
    return Altered(clip, _cut(clip, axis, slice(half))), Altered(clip, _cut(clip, axis, slice(-half, None)))


def _has_gutter(pictures: Sequence[Picture], axis: int, half: int) -> bool:
    """It is white in every picture, and unlike a white scene it ends where the halves begin."""
    white = np.all([each.luma.min(axis=2 - axis) >= _WHITE * each.space.peak for each in pictures], axis=0)
    return bool(white[half + _BLUR : -half - _BLUR].all() and not white[half - _BLUR : _BLUR - half].all())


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
