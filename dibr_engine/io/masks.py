"""Masks of holes, as other programs write them."""

import numpy as np

from dibr_engine.arrays import Mask
from dibr_engine.errors import DibrError
from dibr_engine.io.clip import Clip, Stored


def read_mask(clip: Clip, stored: Stored, size: tuple[int, int]) -> Mask:
    """True where a frame is nearer white than black, so that neither 0 and 1 nor a lossy codec's noise misleads.

    White is a picture's own brightest value. In a video, whose black may be 16, it is the peak.
    """
    gray = stored.gray()
    if gray.size != size:
        raise DibrError("{}: has a mask of {}x{} for a picture of {}x{}".format(clip.path, *gray.size, *size))
    white = float(np.nan_to_num(gray.values).max())
    if clip.playback and gray.bits and white > 1:
        white = 1 << gray.bits
    return gray.values > white / 2
