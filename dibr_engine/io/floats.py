"""Depth in the files that hold floats: NumPy's .npy, PFM and OpenEXR."""

import re
from pathlib import Path
from tokenize import TokenError

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import require_size
from dibr_engine.errors import DibrError

_PFM_HEADER = re.compile(rb"P([Ff])\s+(\d{1,9})\s+(\d{1,9})\s+(-?)[\d.eE+-]+ *\r?\n")


def read_floats(path: Path) -> Array:
    """The stored values, (H, W) or (H, W, 3)."""
    return {".npy": _read_npy, ".pfm": _read_pfm, ".exr": _read_exr}[path.suffix.lower()](path)


def _read_npy(path: Path) -> Array:
    try:
        # Mapping never unpickles, and reads nothing before the shape is checked.
        stored = np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError, TokenError) as error:
        raise DibrError("truncated, damaged or not an array of numbers") from error
    values = stored.squeeze() if stored.ndim > 2 else stored
    if values.ndim < 2 or values.shape[2:] not in ((), (3,)) or values.dtype.kind not in "buif":
        raise DibrError(f"a depth file must hold one (H, W) array of numbers, not {stored.shape} {stored.dtype}")
    require_size((values.shape[1], values.shape[0]))
    return np.array(values, values.dtype.newbyteorder("="), order="C")


def _read_pfm(path: Path) -> Array:
    """Only the sign of the header's scale counts. OpenCV divides by it, which spoils Middlebury's disparities."""
    data = path.read_bytes()
    if (header := _PFM_HEADER.match(data)) is None:
        raise DibrError("truncated, damaged or not a PFM file")
    width, height, channels = int(header[2]), int(header[3]), 3 if header[1] == b"F" else 1
    require_size((width, height))
    if len(data) - header.end() < 4 * width * height * channels:
        raise DibrError("truncated")
    values = np.frombuffer(data, "<f4" if header[4] else ">f4", width * height * channels, header.end())
    return values.reshape((height, width, 3) if channels == 3 else (height, width))[::-1].astype(np.float32, order="C")


def _read_exr(path: Path) -> Array:
    import av

    from dibr_engine.io.video_frames import float_values

    try:
        (frame,) = av.CodecContext.create("exr", "r").decode(av.Packet(path.read_bytes()))
    except (av.FFmpegError, ValueError) as error:
        raise DibrError("truncated, damaged, or an EXR file with neither a Y channel nor R, G and B") from error
    require_size((frame.width, frame.height))
    return float_values(frame)
