"""Depth in the files that hold floats: PFM, Sintel's DPT and OpenEXR."""

import io
import re
import struct
from pathlib import Path

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import require_size
from dibr_engine.errors import DibrError

_DPT_HEADER = struct.Struct("<4xii")
_PFM_HEADER = re.compile(rb"P([Ff])\s+(\d{1,9})\s+(\d{1,9})\s+(-?)[\d.eE+-]+ *\r?\n")


def read_floats(path: Path) -> Array:
    """The stored values, (H, W) or (H, W, 3)."""
    return {".dpt": _read_dpt, ".pfm": _read_pfm, ".exr": _read_exr}[path.suffix.lower()](path)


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


def _read_dpt(path: Path) -> Array:
    data = path.read_bytes()
    if len(data) < _DPT_HEADER.size or not data.startswith(b"PIEH"):
        raise DibrError("truncated, damaged or not a DPT file")
    width, height = _DPT_HEADER.unpack_from(data)
    require_size((width, height))
    if len(data) < _DPT_HEADER.size + 4 * width * height:
        raise DibrError("truncated")
    return np.frombuffer(data, "<f4", width * height, _DPT_HEADER.size).reshape(height, width).astype(np.float32)


def _read_exr(path: Path) -> Array:
    import OpenEXR

    data = path.read_bytes()
    try:
        low, high = OpenEXR.File(io.BytesIO(data), header_only=True).header()["dataWindow"]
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
