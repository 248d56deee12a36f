"""The writer of pictures, and the choice of a writer by a name's ending."""

import io
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, Protocol

import cv2
import numpy as np

from dibr_engine.color import ColorSpace
from dibr_engine.errors import DibrError
from dibr_engine.io.clip import Playback
from dibr_engine.io.encoding import CONTAINER_ENDINGS, Encoding
from dibr_engine.io.floats import encode_exr
from dibr_engine.io.names import FLOAT_ENDINGS, PICTURE_ENDINGS, Pattern
from dibr_engine.io.raw_writer import STANDARD_OUTPUT, RawWriter, Y4mWriter
from dibr_engine.view import Gray, Picture

Content = Literal["color", "holes", "depth", "map", "unfilled color", "unfilled depth"]
UNFILLED: dict[Content, Content] = {"unfilled color": "color", "unfilled depth": "depth"}  # Blank in the holes.
_RAW_ENDINGS = (".y4m", ".yuv")
_DEEP_ENDINGS = (".png", ".tif", ".tiff", ".pgm", ".ppm")  # They hold 16 bits.
_LOSSLESS_GRAY = (".png", ".tif", ".tiff", ".pgm", ".mkv", *_RAW_ENDINGS)
_ENDINGS: dict[Content, tuple[str, ...]] = {
    "color": (*CONTAINER_ENDINGS, *_RAW_ENDINGS, *(ending for ending in PICTURE_ENDINGS if ending != ".pgm")),
    "holes": (*_LOSSLESS_GRAY, ".mp4", ".mov", ".bmp"),
    "depth": (*_LOSSLESS_GRAY, *FLOAT_ENDINGS),
    "map": (*FLOAT_ENDINGS, ".tif", ".tiff"),
}


class Writer(Protocol):
    form: str  # What must be the same in every segment of a file. It is empty until a frame is written.

    def encode(self, image: Picture | Gray) -> Any:
        """The work on a frame that any thread may do, in any order."""

    def write(self, number: int, time: Fraction, encoded: Any) -> None: ...

    def finish(self) -> Mapping[Path, int]:
        """After a segment's last frame. Returns the outputs that it wrote in place, and the size that each reached."""

    def close(self) -> None: ...


def require_writable(path: Path, content: Content, frames: int) -> None:
    """Refuse a name that cannot hold `frames` frames of `content`."""
    if path == STANDARD_OUTPUT and content != "map":
        return
    ending, pattern, content = path.suffix.lower(), Pattern.parse(path), UNFILLED.get(content, content)
    if ending not in _ENDINGS[content]:
        what = {"color": "a view", "holes": "a mask without loss", "depth": "depth without loss", "map": "floats"}[
            content
        ]
        raise DibrError(f"{path}: to write {what}, end the name in {' '.join(_ENDINGS[content])}")
    is_video = ending in _RAW_ENDINGS + CONTAINER_ENDINGS
    if is_video and pattern:
        raise DibrError(f"{path}: a video is one file, so its name takes no frame number")
    if not is_video and not pattern and frames > 1:
        numbered = path.with_name(f"{path.stem}-%03d{path.suffix}")
        raise DibrError(f"{path}: one picture cannot hold {frames} frames; use a video, {numbered} or --frames 0:1")


def open_writer(path: Path, playback: Playback, views: int, encoding: Encoding, skipped: int) -> Writer:
    """A writer for one of `views` outputs of its kind, for a segment that comes after `skipped` frames."""
    ending = path.suffix.lower()
    if path == STANDARD_OUTPUT or ending == ".y4m":
        return Y4mWriter(path, skipped, encoding.chroma, playback)
    if ending == ".yuv":
        return RawWriter(path, skipped, encoding.chroma)
    if ending in CONTAINER_ENDINGS:
        from dibr_engine.io.video_writer import VideoWriter

        return VideoWriter(path, playback, views, encoding)
    return PictureWriter(path)


class PictureWriter:
    form = ""

    def __init__(self, path: Path) -> None:
        self._path, self._pattern, self._ending = path, Pattern.parse(path), path.suffix.lower()
        self._written: dict[Path, int] = {}

    def encode(self, image: Picture | Gray) -> bytes:
        if isinstance(image, Gray):
            array = image.values
            if image.bits is None and self._ending not in (*FLOAT_ENDINGS, ".tif", ".tiff"):
                raise DibrError("this format cannot hold float depth; write .npy, .pfm, .exr or .tif")
        else:
            space = image.space.rgb if self._ending in _DEEP_ENDINGS else ColorSpace()
            array = cv2.merge(list(image.space.convert(image.color, space)[::-1]))
        if self._ending == ".npy":
            np.save(buffer := io.BytesIO(), array)
            return buffer.getvalue()
        if self._ending in FLOAT_ENDINGS:
            exact, array = array, array.astype(np.float32, copy=False)
            if exact is not array and not np.array_equal(exact, array, equal_nan=True):
                raise DibrError("this format would round the values to 32-bit floats; write .npy or .tif")
        if self._ending == ".exr":
            return encode_exr(array)
        done, data = cv2.imencode(self._ending, array)
        if not done:
            raise DibrError(f"this format cannot hold a picture of {array.shape[1]}x{array.shape[0]}")
        return data.tobytes()

    def write(self, number: int, time: Fraction, encoded: bytes) -> None:
        path = self._path.with_name(self._pattern.name(number)) if self._pattern else self._path
        self._written[path] = path.write_bytes(encoded)

    def finish(self) -> Mapping[Path, int]:
        return self._written

    def close(self) -> None:
        pass
