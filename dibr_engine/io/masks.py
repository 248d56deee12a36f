"""Masks of holes, as other programs write them."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from dibr_engine.arrays import Array, Mask
from dibr_engine.errors import DibrError, about
from dibr_engine.io.altered import Altered
from dibr_engine.io.clip import Clip, Stored
from dibr_engine.io.names import DEPTH_ENDINGS
from dibr_engine.io.pictures import PictureClip, decode_picture
from dibr_engine.io.raw_format import UNKNOWN, RawFormat
from dibr_engine.io.raw_video import RawClip
from dibr_engine.io.reading import open_clip
from dibr_engine.view import Gray

# As shares of the brightest value: a lossy codec moves flat areas by less than the first, and edges by less than the
# second.
_NOISE, _RINGING = 1 / 8, 0.7
_MIDTONES = 0.25  # With a larger share of pixels between black and the brightest, it is a picture and no mask.
_STRAYS = 0.02  # The share of pixels in which the outlines in colour and alpha may differ.
_ADVICE = "save a mask that is white in the holes and black elsewhere"


def open_mask(path: Path, raw: RawFormat = UNKNOWN) -> Clip:
    """A clip for `read_mask`. Its grey frames are bright in the holes, also where colour or alpha marks them."""
    clip = open_clip(path, raw)
    if isinstance(clip, PictureClip):
        return _MaskPictures(path)
    if not clip.playback:  # A stack of arrays, or raw YUV.
        return clip
    return Altered(clip, lambda stored: replace(stored, gray=partial(_video_levels, path, stored)))


def read_mask(clip: Clip, stored: Stored, size: tuple[int, int]) -> Mask:
    """True where a frame is nearer white than black, so that neither 0 and 1 nor a lossy codec's noise misleads.

    White is a picture's own brightest value. In a video, whose black may be 16, it is the peak.
    """
    gray = stored.gray()
    if gray.size != size:
        raise DibrError("{}: has a mask of {}x{} for a picture of {}x{}".format(clip.path, *gray.size, *size))
    white = float(np.nan_to_num(gray.values).max())
    if (clip.playback or isinstance(clip, RawClip)) and gray.bits and white > 1:
        white = 1 << gray.bits
    return gray.values > white / 2


class _MaskPictures(PictureClip):
    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        for number, stored in zip(frames, super().read(frames), strict=False):
            path = self._folder / self._names[number]
            yield stored if path.suffix.lower() in DEPTH_ENDINGS else replace(stored, gray=partial(_file_levels, path))


def _file_levels(path: Path) -> Gray:
    with about(path, cv2.error):
        image = _finite(decode_picture(path, cv2.IMREAD_UNCHANGED))
        if image.ndim == 3 and image.shape[2] == 4:
            return Gray.of(_levels_with_alpha(image[..., :3], image[..., 3]))
        image = _finite(decode_picture(path, cv2.IMREAD_ANYCOLOR))  # This way it is turned upright, as the colour is.
        return Gray.of(image if image.ndim == 2 else _levels(image))


def _finite(image: Array) -> Array:
    return np.nan_to_num(image, neginf=0).clip(0) if image.dtype.kind == "f" else image


def _video_levels(path: Path, stored: Stored) -> Gray:
    picture = stored.color()
    # MPEG's tools leave the chroma of a grey video at any one value.
    if picture.space.matrix != "rgb" and np.ptp(picture.color[1:], axis=(1, 2)).max() < _NOISE * picture.space.peak:
        return stored.gray()
    with about(path):
        return Gray.of(_levels(picture.rgb))


def _levels(color: Array) -> Array:
    """(H, W, 3) as one plane. It must be grey, or one colour on black."""
    levels = color.max(axis=2)
    white = float(levels.max())
    if (levels - color.min(axis=2)).max() > _NOISE * white:
        marked = levels > white / 2
        paint, rest = color[marked], levels[~marked]
        several = np.abs(paint - np.median(paint, axis=0)).max() > _RINGING * white
        if several or _is_picture(levels) or (rest.size and np.median(rest) > _NOISE * white):
            raise DibrError(f"has several colours, so it is unclear which marks the holes; {_ADVICE}")
        return marked * np.uint8(255)
    return levels


def _levels_with_alpha(color: Array, alpha: Array) -> Array:
    """A picture is transparent in its holes. In a mask, the colour must show them as the alpha does."""
    opaque = alpha > alpha.max() / 2
    if _is_picture(color[opaque].max(axis=1)):
        return ~opaque * np.uint8(255)
    levels = _levels(color)
    if opaque.all() or not alpha.any():
        return levels
    marked = levels > levels.max() / 2
    if marked.all() or not marked.any() or _STRAYS < np.mean(marked != opaque) < 1 - _STRAYS:
        raise DibrError(f"has a mask in its alpha, and the holes could be the clear part or the opaque one; {_ADVICE}")
    return levels


def _is_picture(levels: Array) -> bool:
    white = float(levels.max(initial=0))
    midtones = (levels > _NOISE * white) & (levels < (1 - _NOISE) * white)
    return bool(np.count_nonzero(midtones) > _MIDTONES * levels.size)
