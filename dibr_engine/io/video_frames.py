"""PyAV's frames as our pictures. Planar YUV keeps its codes; FFmpeg converts only what is stored another way."""

import re
from dataclasses import replace
from typing import Any

import av
import numpy as np
from av.video.plane import VideoPlane

from dibr_engine.arrays import Array
from dibr_engine.color import UNSPECIFIED, ColorSpace, Matrix
from dibr_engine.errors import DibrError
from dibr_engine.io import chroma
from dibr_engine.io.gray import as_gray, require_no_chroma
from dibr_engine.view import Gray, Picture

# Codes of ITU-T H.273, which FFmpeg uses.
_MATRICES: dict[int, Matrix] = {1: "bt709", 5: "bt601", 6: "bt601", 9: "bt2020"}
MATRIX_CODES = {matrix: code for code, matrix in _MATRICES.items()}
LIMITED_RANGE, FULL_RANGE = 1, 2
_RGB_CODE = 0
SUBSAMPLINGS = {"420": (2, 2), "422": (2, 1), "444": (1, 1)}
_PLANAR = re.compile(r"yuv[aj]?(420|422|444)p(\d+le)?")
_GRAY = re.compile(r"gray(\d+le)?")
_FLOAT = re.compile(r"(gray|gbra?p)f(16|32)le")


def plane_array(plane: VideoPlane, bits: int) -> Array:
    """The plane's own memory, with the padding at the end of each row."""
    values = np.frombuffer(memoryview(plane), np.uint8, plane.height * plane.line_size).reshape(plane.height, -1)
    return values.view(np.uint16) if bits > 8 else values


def _float_values(frame: av.VideoFrame) -> Array:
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


def passed_tags(frame: av.VideoFrame | None) -> dict[str, Any]:
    """The fields of a `Playback` that a video made from this frame takes over."""
    if frame is None:
        return {}
    tags: dict[str, Any] = {"chroma_location": frame.chroma_location}
    if frame.colorspace not in (_RGB_CODE, UNSPECIFIED):
        tags["matrix_code"] = frame.colorspace
    if levels := frame.side_data.get("CONTENT_LIGHT_LEVEL"):
        tags["light_levels"] = "{},{}".format(*np.frombuffer(bytes(levels), np.uint32, 2))
    if display := frame.side_data.get("MASTERING_DISPLAY_METADATA"):
        # Ten fractions: x and y of red, green, blue and white, then the least and the most light. Two flags follow.
        numbers = np.frombuffer(bytes(display), np.int32, 22)
        if numbers[1::2].all() and numbers[20]:
            codes = np.rint(numbers[:20:2] / numbers[1:20:2] * ([50_000] * 8 + [10_000] * 2)).astype(int)
            tags["mastering_display"] = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})".format(*codes)
    return tags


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
    exchanged, *directions = orientation(frame)
    if (exchanged and subsampling == (2, 1)) or (min(directions) < 0 and np.remainder(size, subsampling).any()):
        space = replace(space, subsampling=(1, 1))  # Turned, the samples lie on no grid that a file has.
    return Picture(_upright(color, frame), space)


def to_gray(frame: av.VideoFrame) -> Gray:
    """The stored values, with no range conversion."""
    if _FLOAT.fullmatch(frame.format.name):
        return Gray.of(_upright(as_gray(_float_values(frame)).values, frame))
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
    require_no_chroma(blue, red, bits)
    return Gray(_upright(luma, frame), bits, {LIMITED_RANGE: False, FULL_RANGE: True}.get(frame.color_range))
