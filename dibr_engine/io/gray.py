"""Telling one plane of numbers from a picture in colour."""

from pathlib import Path
from typing import NoReturn

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.errors import DibrError
from dibr_engine.view import Gray

# Compression tints a grey picture a little. Past this mean difference between channels, as a share of the peak, it
# is in colour.
GRAY_TOLERANCE = 0.02
NOT_GRAY = "depth must be grey, and this is in colour; is it colour-mapped, or are colour and depth swapped?"


def as_gray(image: Array) -> Gray:
    """The values of an (H, W) picture, or of an (H, W, 3) one whose channels are the same."""
    if image.ndim == 3:
        sample = np.nan_to_num(image[::8, ::8], posinf=0, neginf=0).astype(np.float64)
        peak = np.iinfo(image.dtype).max if image.dtype.kind == "u" else np.abs(sample).max()
        if np.abs(np.diff(sample, axis=2)).mean() > GRAY_TOLERANCE * peak:
            raise DibrError(NOT_GRAY)
        image = np.ascontiguousarray(image[..., 1])
    return Gray.of(image)


def require_no_chroma(blue: Array, red: Array, bits: int) -> None:
    """MPEG's tools leave the chroma of depth at any one value, so only chroma that varies is colour."""
    if np.stack([blue[::8, ::8], red[::8, ::8]]).std(axis=(1, 2)).max() > GRAY_TOLERANCE / 2 * (1 << bits):
        raise DibrError(NOT_GRAY)


def no_color(path: Path) -> NoReturn:
    raise DibrError(f"{path}: only depth is read from this kind of file; are colour and depth swapped?")
