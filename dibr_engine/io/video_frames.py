"""PyAV's frames as our pictures. Planar YUV keeps its codes; FFmpeg converts only what is stored another way."""

import re

import av
import numpy as np
from av.video.plane import VideoPlane

from dibr_engine.arrays import Array
from dibr_engine.color import ColorSpace, Matrix
from dibr_engine.errors import DibrError
from dibr_engine.io import chroma
from dibr_engine.io.pictures import GRAY_TOLERANCE, NOT_GRAY, as_gray
from dibr_engine.view import Gray, Picture

# Codes of ITU-T H.273, which FFmpeg uses.
_MATRICES: dict[int, Matrix] = {1: "bt709", 5: "bt601", 6: "bt601", 9: "bt2020"}
MATRIX_CODES = {matrix: code for code, matrix in _MATRICES.items()}
LIMITED_RANGE, FULL_RANGE = 1, 2
SUBSAMPLINGS = {"420": (2, 2), "422": (2, 1), "444": (1, 1)}
_PLANAR = re.compile(r"yuv[aj]?(420|422|444)p(\d+le)?")
_GRAY = re.compile(r"gray(\d+le)?")
_FLOAT = re.compile(r"(gray|gbra?p)f(16|32)le")


def plane_array(plane: VideoPlane, bits: int) -> Array:
    """The plane's own memory, with the padding at the end of each row."""
    values = np.frombuffer(memoryview(plane), np.uint8, plane.height * plane.line_size).reshape(plane.height, -1)
    return values.view(np.uint16) if bits > 8 else values


def float_values(frame: av.VideoFrame) -> Array:
    """(H, W) or (H, W, 3) from a frame of floats. FFmpeg's conversions would clip them to 0..1."""
    if (match := _FLOAT.fullmatch(frame.format.name)) is None:
        raise DibrError(f"depth cannot be read from the pixel format {frame.format.name}")
    planes = [plane_array(plane, 8).view(f"<f{int(match[2]) // 8}")[:, : frame.width] for plane in frame.planes[:3]]
    return (np.dstack(planes) if len(planes) == 3 else planes[0]).astype(np.float32)


def orientation(frame: av.VideoFrame) -> tuple[bool, int, int]:
    """Whether the display matrix exchanges x and y, and then the direction of each, 1 or -1. It may be a mirror."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    # A stored (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    exchanged = abs(b) > abs(a)
    across, down = (-1 if step < 0 else 1 for step in ((c, b) if exchanged else (a, d)))
    return exchanged, across, down


def _upright(array: Array, frame: av.VideoFrame) -> Array:
    exchanged, across, down = orientation(frame)
    return np.ascontiguousarray((array.swapaxes(-1, -2) if exchanged else array)[..., ::down, ::across])


def _bits(frame: av.VideoFrame) -> int:
    return max(8, *(component.bits for component in frame.format.components))


def _is_rgb(frame: av.VideoFrame) -> bool:
    return frame.format.is_rgb or frame.format.has_palette


def _rgb(frame: av.VideoFrame) -> Array:
    return frame.to_ndarray(format="rgb24" if _bits(frame) == 8 else "rgb48le")


def _planar(frame: av.VideoFrame) -> av.VideoFrame:
    if _PLANAR.fullmatch(frame.format.name):
        return frame
    return frame.reformat(format="yuv444p" if _bits(frame) == 8 else "yuv444p16le")


def to_picture(frame: av.VideoFrame) -> Picture:
    if _is_rgb(frame) or len(frame.format.components) < 3:
        picture = Picture.from_rgb(_rgb(frame))
        return Picture(_upright(picture.color, frame), picture.space)
    planar, size = _planar(frame), (frame.width, frame.height)
    subsampling = next(steps for name, steps in SUBSAMPLINGS.items() if name in planar.format.name)
    matrix = _MATRICES.get(frame.colorspace) or chroma.usual_matrix(size)
    full_range = frame.color_range == FULL_RANGE or "yuvj" in frame.format.name
    space = ColorSpace(matrix, _bits(planar), full_range, subsampling, frame.color_primaries, frame.color_trc)
    color = np.empty((3, frame.height, frame.width), space.dtype)
    for index in range(3):
        chroma.expand(plane_array(planar.planes[index], space.bits), subsampling if index else (1, 1), color[index])
    return Picture(_upright(color, frame), space)


def to_gray(frame: av.VideoFrame) -> Gray:
    """The stored values, with no range conversion."""
    if _FLOAT.fullmatch(frame.format.name):
        return Gray.of(_upright(as_gray(float_values(frame)).values, frame))
    if _GRAY.fullmatch(frame.format.name):
        values = plane_array(frame.planes[0], _bits(frame))[:, : frame.width]
        return Gray(_upright(values, frame), _bits(frame), frame.color_range != LIMITED_RANGE)
    if len(frame.format.components) < 3 and not _is_rgb(frame):
        return Gray.of(_upright(frame.to_ndarray(format="gray" if _bits(frame) == 8 else "gray16le"), frame))
    if _is_rgb(frame):
        return Gray.of(_upright(as_gray(_rgb(frame)).values, frame))
    planar = _planar(frame)
    bits = _bits(planar)
    luma, blue, red = (plane_array(plane, bits)[:, : plane.width] for plane in planar.planes[:3])
    sample = np.stack([blue[::8, ::8], red[::8, ::8]])
    # MPEG's tools leave the chroma of depth at any one value, so only chroma that varies is colour.
    if sample.std(axis=(1, 2)).max() > GRAY_TOLERANCE / 2 * (1 << bits):
        raise DibrError(NOT_GRAY)
    return Gray(_upright(luma, frame), bits, {LIMITED_RANGE: False, FULL_RANGE: True}.get(frame.color_range))
