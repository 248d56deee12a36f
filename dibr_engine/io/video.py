"""Video files, read with PyAV."""

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import av
from av.container import InputContainer

from dibr_engine.camera import require_size
from dibr_engine.defaults import PICTURE_RATE
from dibr_engine.errors import DibrError, about
from dibr_engine.io.clip import Playback, Stored
from dibr_engine.io.video_frames import orientation, to_gray, to_picture

Converted = TypeVar("Converted")
_Y4M = "yuv4mpegpipe"
_Y4M_FRAME_HEADER = len(b"FRAME\n")
# Containers whose header states the length, so that a file which ends before it is truncated.
_STATED_LENGTH = ("mov", "matroska", "avi")


def _fraction(ratio: Any) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)


class VideoClip:
    """The first video stream of a file."""

    first_number: int | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            stream = file.streams.video[0]
            require_size((stream.cctx.width, stream.cctx.height))
            self._rate = _fraction(stream.guessed_rate or stream.average_rate or PICTURE_RATE)
            self._tick, aspect = (
                _fraction(stream.time_base or 1 / self._rate),
                _fraction(stream.sample_aspect_ratio or 1),
            )
            # Only a decoded frame tells the orientation, and square pixels are the same in any.
            if aspect != 1 and any(orientation(frame)[0] for frame in itertools.islice(file.decode(stream), 1)):
                aspect = 1 / aspect
            self.playback: Playback | None = Playback(self._rate, self._tick, aspect)
            self.has_audio = bool(file.streams.audio)

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        # An absolute path is never taken for a URL, and the list keeps a playlist from naming one.
        location, options = str(self.path.absolute()), {"protocol_whitelist": "file"}
        with about(self.path, av.FFmpegError):
            try:
                file = av.open(location, options=options)
            except (av.InvalidDataError, av.EOFError) as error:
                raise DibrError("truncated, damaged or not a video") from error
            with file:
                if not file.streams.video:
                    raise DibrError("has no video stream")
                yield file

    def count(self, limit: int | None = None) -> int:
        """Reads the packets without decoding them, which finds a truncated file before hours go into rendering it."""
        with self._open() as file:
            stream, count, end = file.streams.video[0], 0, Fraction(0)
            for packet in file.demux():
                if packet.is_corrupt:
                    raise DibrError(f"truncated or damaged at frame {count}")
                if (start := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                    end = max(end, (start + (packet.duration or 0)) * packet.time_base)
                if packet.stream_index == stream.index and packet.size and not packet.is_discard:
                    if file.format.name == _Y4M:
                        return self._count_y4m(packet.pos or 0, packet.size, limit)
                    count += 1
                    if count == limit:
                        return count
            stated = Fraction(file.duration or 0, av.time_base)
            if file.format.name.startswith(_STATED_LENGTH) and end < stated - Fraction(3, 2) / self._rate:
                raise DibrError(
                    f"truncated: it ends after {count} frames, at {float(end):.2f} s of {float(stated):.2f} s"
                )
            if not count:
                raise DibrError("has no frames")
            return count

    def _count_y4m(self, first_position: int, frame_bytes: int, limit: int | None) -> int:
        data = self.path.stat().st_size - first_position + _Y4M_FRAME_HEADER
        count, rest = divmod(data, frame_bytes + _Y4M_FRAME_HEADER)
        if limit is not None and limit <= count:
            return limit
        if rest:
            raise DibrError(f"truncated in frame {count}")
        return count

    def read(self, frames: range) -> Generator[Stored]:
        with self._open() as file:
            stream = file.streams.video[0]
            stream.cctx.thread_type = "AUTO"
            for number, frame in itertools.islice(enumerate(file.decode(stream)), frames.start, frames.stop):
                if frame.is_corrupt:
                    raise DibrError(f"frame {number} is damaged")
                time = number / self._rate if frame.pts is None else frame.pts * self._tick
                yield Stored(time, partial(self._convert, to_picture, frame), partial(self._convert, to_gray, frame))

    def _convert(self, convert: Callable[[av.VideoFrame], Converted], frame: av.VideoFrame) -> Converted:
        with about(self.path, av.FFmpegError):
            return convert(frame)
