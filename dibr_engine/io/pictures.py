"""Picture files, read with OpenCV."""

import re
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import require_size
from dibr_engine.errors import DibrError, about
from dibr_engine.io.clip import Playback, Stored
from dibr_engine.io.floats import read_floats
from dibr_engine.io.names import FLOAT_ENDINGS, PICTURE_ENDINGS, Pattern
from dibr_engine.view import Gray, Picture

# Compression tints a grey picture a little. Past this mean difference between channels, as a share of the peak, it
# is in colour.
GRAY_TOLERANCE = 0.02
NOT_GRAY = "depth must be grey, and this is in colour; is it colour-mapped, or are colour and depth swapped?"
_PNG_START, _PNG_END = b"\x89PNG", b"IEND"


def _decode(path: Path, flags: int) -> Array:
    data = path.read_bytes()
    # libpng prints its own complaint about a file that stops short, so that case does not get to it.
    cut_short = not data or (data.startswith(_PNG_START) and data.rfind(_PNG_END) < 0)
    image = None if cut_short else cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise DibrError("truncated, damaged or not a picture")
    require_size((image.shape[1], image.shape[0]))
    return image


def read_color(path: Path) -> Picture:
    with about(path, cv2.error):
        if path.suffix.lower() in FLOAT_ENDINGS:
            raise DibrError("only depth is read from this kind of file; are colour and depth swapped?")
        image = _decode(path, cv2.IMREAD_COLOR)
        return Picture.from_rgb(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))


def read_gray(path: Path) -> Gray:
    with about(path, cv2.error):
        return as_gray(
            read_floats(path) if path.suffix.lower() in FLOAT_ENDINGS else _decode(path, cv2.IMREAD_ANYCOLOR)
        )


def as_gray(image: Array) -> Gray:
    """The values of an (H, W) picture, or of an (H, W, 3) one whose channels are the same."""
    if image.ndim == 3:
        sample = np.nan_to_num(image[::8, ::8].astype(np.float64), posinf=0, neginf=0)
        peak = np.iinfo(image.dtype).max if image.dtype.kind == "u" else np.abs(sample).max()
        if np.abs(np.diff(sample, axis=2)).mean() > GRAY_TOLERANCE * peak:
            raise DibrError(NOT_GRAY)
        image = np.ascontiguousarray(image[..., 1])
    return Gray.of(image)


class PictureClip:
    """One picture, the pictures that fit a pattern, or those in a folder in natural order."""

    playback: Playback | None = None
    has_audio = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.first_number: int | None = None
        self._gap: Path | None = None
        self._names: Sequence[str] = [path.name]
        self._folder = path if path.is_dir() else path.parent
        if path.is_dir():
            # An array beside pictures is something else, such as their poses.
            self._names = _listing(path, PICTURE_ENDINGS) or _listing(path, FLOAT_ENDINGS)
            if len(endings := {Path(name).suffix.lower() for name in self._names}) > 1:
                raise DibrError(
                    f"{path}: holds {' and '.join(sorted(endings))} pictures; name one kind, as in %03d.png"
                )
        elif not path.exists() and (pattern := Pattern.parse(path)):
            self._follow(pattern)
        if not self._names:
            raise DibrError(f"{path}: no pictures found")

    def _follow(self, pattern: Pattern) -> None:
        numbers = pattern.existing()
        self.first_number = first = min(numbers, default=0)
        self._names = [pattern.name(number) for i, number in enumerate(numbers) if number == first + i]
        if len(self._names) < len(numbers):
            self._gap = self._folder / pattern.name(first + len(self._names))

    def count(self, limit: int | None = None) -> int:
        if limit is not None and limit <= len(self._names):
            return limit
        if self._gap:
            raise DibrError(f"{self._gap}: missing from the numbered pictures")
        return len(self._names)

    def read(self, frames: range) -> Generator[Stored]:
        for name in self._names[frames.start : frames.stop]:
            yield Stored(None, partial(read_color, self._folder / name), partial(read_gray, self._folder / name))


def _listing(folder: Path, endings: Sequence[str]) -> list[str]:
    return sorted((p.name for p in folder.iterdir() if p.suffix.lower() in endings and p.name[0] != "."), key=_natural)


def _natural(name: str) -> list[int | str]:
    return [int(part) if i % 2 else part.lower() for i, part in enumerate(re.split(r"(\d+)", name))]
