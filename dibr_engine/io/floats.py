"""Depth in the files that hold floats: PFM, Sintel's DPT and OpenEXR."""

import io
import math
import re
import struct
from pathlib import Path

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import require_size
from dibr_engine.errors import DibrError

_HEAD_BYTES = 1024  # More than a header takes.
_DPT_HEADER = struct.Struct("<4xii")
_PFM_HEADER = re.compile(rb"P([Ff])\s+(\d{1,9})\s+(\d{1,9})\s+(-?)[\d.eE+-]+ *\r?\n")


def read_floats(path: Path) -> Array:
    """The stored values, (H, W) or (H, W, 3)."""
    return {".dpt": _read_dpt, ".pfm": _read_pfm, ".exr": _read_exr}[path.suffix.lower()](path)


def _read_pfm(path: Path) -> Array:
    """Only the sign of the header's scale counts. OpenCV divides by it, which spoils Middlebury's disparities."""
    if (header := _PFM_HEADER.match(_head(path))) is None:
        raise DibrError("truncated, damaged or not a PFM file")
    width, height = int(header[2]), int(header[3])
    shape = (height, width, 3) if header[1] == b"F" else (height, width)
    return _values(path, header.end(), shape, "<f4" if header[4] else ">f4")[::-1].astype(np.float32, order="C")


def _read_dpt(path: Path) -> Array:
    data = _head(path)
    if len(data) < _DPT_HEADER.size or not data.startswith(b"PIEH"):
        raise DibrError("truncated, damaged or not a DPT file")
    width, height = _DPT_HEADER.unpack_from(data)
    return _values(path, _DPT_HEADER.size, (height, width), "<f4").astype(np.float32, copy=False)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _values(path: Path, start: int, shape: tuple[int, ...], dtype: str) -> Array:
    require_size((shape[1], shape[0]))
    if path.stat().st_size < start + 4 * math.prod(shape):
        raise DibrError("truncated")
    return np.fromfile(path, dtype, math.prod(shape), offset=start).reshape(shape)


def _read_exr(path: Path) -> Array:
    import OpenEXR

    data = path.read_bytes()
    try:
        for part in OpenEXR.File(io.BytesIO(data), header_only=True).parts:  # The library unpacks them all.
            low, high = part.header["dataWindow"]
            require_size((int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1))
        channels = {name: each.pixels for name, each in OpenEXR.File(io.BytesIO(data), True).channels().items()}
    except (RuntimeError, ValueError, IndexError) as error:
        raise DibrError("truncated, damaged or not an EXR file") from error
    # A renderer names its depth Z, or Layer.Depth.Z, beside the colour.
    found = [name for name in channels if name.rpartition(".")[2] == "Z"] or [name for name in channels if name != "A"]
    if len(found) != 1 and sorted(found) != ["B", "G", "R"]:
        raise DibrError(f"has no channel Z, and it is not clear which of {', '.join(channels)[:200]} is the depth")
    return np.dstack([channels[name] for name in found]).astype(np.float32).squeeze(axis=2 if len(found) == 1 else ())


def encode_exr(values: Array) -> bytes:
    """One float32 channel, Y, which more programs show than Z."""
    import OpenEXR

    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, {"Y": np.ascontiguousarray(values)}).write(
        file := io.BytesIO()
    )
    return file.getvalue()
