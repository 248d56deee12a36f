"""Raw planar YUV, as MPEG's test sequences come."""

import itertools
from collections.abc import Generator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.color import ColorSpace, Matrix
from dibr_engine.errors import DibrError, about
from dibr_engine.io import chroma
from dibr_engine.io.checksum import file_checksum
from dibr_engine.io.clip import Playback, Stored
from dibr_engine.io.gray import require_no_chroma
from dibr_engine.io.raw_format import STEPS, UNKNOWN, USUAL, RawFormat
from dibr_engine.view import Gray, Picture

_COMMON_SIZES = (
    *((176, 144), (352, 288), (416, 240), (640, 480), (720, 576), (832, 480), (960, 540), (1024, 768), (1280, 720)),
    *((1280, 768), (1280, 960), (1920, 1080), (1920, 1088), (1920, 1200), (2048, 1088), (2048, 2048), (3840, 2160)),
    *((4096, 2048), (4096, 4096)),
)


class RawClip:
    """The format is `stated`, or else in the file's name, or else `likely`, or else 8-bit 4:2:0."""

    playback: Playback | None = None
    first_number: int | None = None
    tracks: Sequence[str] = ()

    def __init__(self, path: Path, stated: RawFormat = UNKNOWN, likely: RawFormat = UNKNOWN) -> None:
        self.path = path
        self.matrix: Matrix | None = None  # By default, the usual one for its size.
        with about(path):
            self.format, length = stated.over(RawFormat.named(path.stem)).over(likely).over(USUAL), path.stat().st_size
            if not length:
                raise DibrError("is empty")
            if not self.format.size:
                raise DibrError(f"raw YUV does not state its size, so give it with --yuv WxH{self._guess(length)}")
            self._count, rest = divmod(length, self.format.frame_bytes)
            if rest:
                frames = f"{length / self.format.frame_bytes:.3f} frames of {self.format}"
                raise DibrError(f"holds {frames}, so it is truncated or in another format{self._guess(length)}")

    def _guess(self, length: int) -> str:
        """Of the formats that give whole frames, the one in which the pictures are smoothest."""
        sizes = filter(None, (self.format.size, *_COMMON_SIZES))
        formats = (RawFormat(*each) for each in itertools.product(sizes, ("420", "400", "444"), (8, 16)))
        whole = [each for each in formats if not length % each.frame_bytes]
        if not whole:
            return ""
        best = min(whole, key=partial(roughness, self.path))
        if best.bits == 16 and _planes(self.path, best, 0)[0].max() < 1 << 10:
            best = RawFormat(bits=10).over(best)
        return f"; it looks like {best}, in {length // best.frame_bytes} frames"

    def count(self, limit: int | None = None) -> int:
        return min(self._count, limit or self._count)

    def times(self, limit: int | None = None) -> Sequence[Fraction]:
        return ()

    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        for number in (number for number in frames if number < self._count):
            yield Stored(None, partial(self._color, number), partial(self._gray, number))

    def checksum(self, frames: range) -> bytes:
        size = self.format.frame_bytes
        return str(self.format).encode() + file_checksum(self.path, frames.start * size, frames.stop * size)

    def _frame(self, number: int) -> tuple[list[Array], int]:
        with about(self.path):
            planes, bits = _planes(self.path, self.format, number), self.format.bits or 8
            if bits % 8 and planes[0].max() >> bits:
                raise DibrError(f"has values of more than {bits} bits, so it is not {self.format}")
        return planes, bits

    def _color(self, number: int) -> Picture:
        (luma, *others), bits = self._frame(number)
        steps = STEPS[self.format.sampling or ""] or (2, 2)
        space = ColorSpace(self.matrix or chroma.usual_matrix(luma.shape[::-1]), bits, False, steps)
        color = np.empty((3, *luma.shape), space.dtype)
        color[0] = luma
        for plane, out in zip(others, color[1:], strict=False):
            chroma.expand(plane, steps, out)
        color[1 + len(others) :] = 1 << bits - 1
        return Picture(color, space)

    def _gray(self, number: int) -> Gray:
        """The codes are the data, and all of them are used."""
        (luma, *others), bits = self._frame(number)
        if others:
            try:
                require_no_chroma(others[0], others[1], bits)
            except DibrError:
                advice = "it is no depth, or in another format, which --yuv gives"
                raise DibrError(f"{self.path}: as {self.format} it is in colour, so {advice}") from None
        return Gray(luma, bits)


def in_format(image: Picture | Gray, form: RawFormat) -> Picture | Gray:
    """So that a raw file of it has the sampling and the bits of `form`, as far as that states them."""
    steps = STEPS.get(form.sampling or "")
    if isinstance(image, Gray):
        if not (steps and image.bits):
            return image
        gray = np.full_like(image.values, 1 << image.bits - 1)
        return Picture(np.stack([image.values, gray, gray]), ColorSpace("bt709", image.bits, True, steps))
    if not form.sampling:
        return image
    space = ColorSpace(chroma.usual_matrix(image.size), 8, False) if image.space.matrix == "rgb" else image.space
    space = replace(space, bits=form.bits or space.bits, subsampling=steps or (1, 1))
    color = image.space.convert(image.color, space)
    return Picture(color, space) if steps else Gray(color[0], space.bits)


def _planes(path: Path, form: RawFormat, number: int) -> list[Array]:
    sizes = [rows * columns for rows, columns in form.planes]
    values = np.fromfile(path, np.uint8 if form.bits == 8 else "<u2", sum(sizes), offset=number * form.frame_bytes)
    if values.size < sum(sizes):
        raise DibrError(f"truncated in frame {number}")
    return [part.reshape(shape) for part, shape in zip(np.split(values, np.cumsum(sizes)), form.planes, strict=False)]


def roughness(path: Path, form: RawFormat) -> float:
    """Between neighbours in the first two frames, and between those frames, against their contrast."""
    ends = [
        _planes(path, form, number)[0].astype(np.float32)
        for number in (0, min(path.stat().st_size // form.frame_bytes - 1, 1))
    ]
    steps = [np.abs(np.diff(ends, axis=axis)).mean() for axis in range(3)]
    return float((steps[1] + steps[2] + steps[0] / 10) / (np.std(ends) + 1e-6))
