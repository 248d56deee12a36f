"""Uncompressed video. The planes go to the file as they are: a muxer would copy them twice."""

import logging
import sys
from fractions import Fraction
from typing import BinaryIO

import numpy as np

from dibr_engine.io.clip import Playback
from dibr_engine.io.yuv import VideoPlanes
from dibr_engine.view import Gray, Picture

_log = logging.getLogger(__name__)


class RawWriter:
    """Bare planes."""

    def __init__(self, file: BinaryIO, chroma: tuple[int, int]) -> None:
        self._file, self._chroma = file, chroma

    def encode(self, image: Picture | Gray) -> VideoPlanes:
        return VideoPlanes.of(image, coarsest=self._chroma)

    def write(self, number: int, time: Fraction, encoded: VideoPlanes) -> None:
        for plane in encoded.planes:
            self._file.write(np.ascontiguousarray(plane).data)

    def finish(self) -> None:
        self._file.flush()

    def close(self) -> None:
        if self._file is not sys.stdout.buffer:
            self._file.close()


class Y4mWriter(RawWriter):
    """Y4M has one rate and names no matrix. What is lost by that is logged once, under `name`."""

    def __init__(self, file: BinaryIO, chroma: tuple[int, int], playback: Playback, name: str) -> None:
        super().__init__(file, chroma)
        self._playback, self._name, self._in_time = playback, name, True
        self._shown_at: Fraction | None = None

    def encode(self, image: Picture | Gray) -> VideoPlanes:
        return VideoPlanes.of(image, coarsest=self._chroma, untagged=True)

    def write(self, number: int, time: Fraction, encoded: VideoPlanes) -> None:
        if self._shown_at is None:
            self._shown_at = time
            self._file.write(_y4m_header(encoded, self._playback))
            if encoded.space.matrix == "bt2020":
                _log.warning(
                    "%s: Y4M cannot say that the colour is BT.2020; tell the program that reads it", self._name
                )
        period = 1 / self._playback.rate
        if self._in_time and abs(time - self._shown_at) > period / 2:
            self._in_time = False
            _log.warning("%s: Y4M loses the input's uneven timing, from frame %d; .mkv keeps it", self._name, number)
        self._shown_at += period
        self._file.write(b"FRAME\n")
        super().write(number, time, encoded)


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
