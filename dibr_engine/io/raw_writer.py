"""Uncompressed video. The planes go to the file as they are: a muxer would copy them twice.

Frames have one size, so each segment writes straight to its place in the file, and nothing has to be joined.
"""

import logging
import os
import sys
from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path

import numpy as np

from dibr_engine.errors import DibrError
from dibr_engine.io.clip import Playback
from dibr_engine.io.yuv import VideoPlanes
from dibr_engine.view import Gray, Picture

_log = logging.getLogger(__name__)
STANDARD_OUTPUT = Path("-")


class RawWriter:
    """Bare planes, after the room for `skipped` frames."""

    _MARK = b""  # Before each frame.

    def __init__(self, path: Path, skipped: int, chroma: tuple[int, int]) -> None:
        self._path, self._skipped, self._chroma, self.form = path, skipped, chroma, ""
        self._piped = path == STANDARD_OUTPUT
        self._file = sys.stdout.buffer if self._piped else open(path, "wb", opener=_without_emptying)  # noqa: SIM115

    def encode(self, image: Picture | Gray) -> VideoPlanes:
        return VideoPlanes.of(image, coarsest=self._chroma)

    def _header(self, first: VideoPlanes) -> bytes:
        return b""

    def write(self, number: int, time: Fraction, encoded: VideoPlanes) -> None:
        form = "{}x{}, {} in {} bits".format(*encoded.size, encoded.sampling, encoded.space.bits)
        if not self.form:
            self.form, header = form, self._header(encoded)
            if not self._skipped:
                self._file.write(header)
            elif not self._piped:
                frame = len(self._MARK) + sum(plane.nbytes for plane in encoded.planes)
                self._file.seek(len(header) + self._skipped * frame)
        if form != self.form:
            raise DibrError(f"frame {number} is {form}, but those before it are {self.form}")
        self._file.write(self._MARK)
        for plane in encoded.planes:
            self._file.write(np.ascontiguousarray(plane).data)

    def finish(self) -> Mapping[Path, int]:
        self._file.flush()
        return {} if self._piped else {self._path: self._file.tell()}

    def close(self) -> None:
        if not self._piped:
            self._file.close()


def _without_emptying(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_TRUNC, 0o666)


class Y4mWriter(RawWriter):
    """Y4M has one rate and names no matrix. What is lost by that is logged."""

    _MARK = b"FRAME\n"

    def __init__(self, path: Path, skipped: int, chroma: tuple[int, int], playback: Playback) -> None:
        super().__init__(path, skipped, chroma)
        self._playback = playback

    def encode(self, image: Picture | Gray) -> VideoPlanes:
        return VideoPlanes.of(image, coarsest=self._chroma, untagged=True)

    def _header(self, first: VideoPlanes) -> bytes:
        if first.space.matrix == "bt2020" and not self._skipped:
            words = "%s: Y4M cannot say that the colour is BT.2020; tell the program that reads it"
            _log.warning(words, _called(self._path))
        return _y4m_header(first, self._playback)


def warn_of_uneven_timing(path: Path, frames: Iterable[tuple[int, Fraction]], rate: Fraction) -> None:
    start = None
    for count, (number, time) in enumerate(frames):
        start = time if start is None else start
        if abs((time - start) * rate - count) > 0.5:
            _log.warning("%s: Y4M loses the input's uneven timing, from frame %d; .mkv keeps it", _called(path), number)
            return


def _called(path: Path) -> str:
    return "standard output" if path == STANDARD_OUTPUT else path.name


def _y4m_header(frame: VideoPlanes, playback: Playback) -> bytes:
    rate, aspect, bits = playback.rate, playback.pixel_aspect, frame.space.bits
    layout = frame.sampling
    if bits > 8:
        layout += str(bits) if layout == "mono" else f"p{bits}"
    return (
        f"YUV4MPEG2 W{frame.size[0]} H{frame.size[1]} F{rate.numerator}:{rate.denominator} Ip"
        f" A{aspect.numerator}:{aspect.denominator} C{layout}"
        f" XCOLORRANGE={'FULL' if frame.space.full_range else 'LIMITED'}\n"
    ).encode()
