"""Video files, read with PyAV."""

import bisect
import itertools
import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from dibr_engine.camera import require_size
from dibr_engine.defaults import PICTURE_RATE
from dibr_engine.errors import DibrError, about
from dibr_engine.io.broadcast import is_broadcast, packets_of
from dibr_engine.io.clip import Playback, Stored
from dibr_engine.io.video_frames import orientation, passed_tags, to_gray, to_picture
from dibr_engine.io.video_index import AVI, Index, fraction, scan

_log = logging.getLogger(__name__)
Converted = TypeVar("Converted")


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    # An absolute path is never taken for a URL, and the list keeps a playlist from naming one.
    location, options = str(path.absolute()), {"protocol_whitelist": "file"}
    with about(path, av.FFmpegError):
        try:
            file = av.open(location, options=options)
        except (av.InvalidDataError, av.EOFError) as error:
            raise DibrError("truncated, damaged or not a video") from error
        with file:
            yield file


def picture_stream(file: InputContainer) -> VideoStream:
    """The first video stream that is no cover."""
    for stream in file.streams.video:
        if Disposition.attached_pic not in stream.disposition:
            return stream
    raise DibrError("has no video stream")


class VideoClip:
    first_number: int | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        self._index: Index | None = None
        self._glitched = False
        with open_video(path) as file:
            stream = picture_stream(file)
            require_size((stream.cctx.width, stream.cctx.height))
            self._rate = fraction(stream.guessed_rate or stream.average_rate or PICTURE_RATE)
            self._tick, aspect = fraction(stream.time_base or 1 / self._rate), fraction(stream.sample_aspect_ratio or 1)
            first = _first_frame(file, stream)  # Only a decoded frame tells the orientation and the light levels.
            self._first_stamp = first and first.pts
            aspect = 1 / aspect if first and orientation(first)[0] else aspect
            self.playback: Playback | None = Playback(self._rate, self._tick, aspect, **passed_tags(first))
            self.tracks: Sequence[str] = [
                _describe(each) for each in file.streams if each.type in ("audio", "subtitle")
            ]

    def _scanned(self, limit: int | None) -> Index:
        if self._index is None or not (self._index.whole or (limit and limit <= len(self._index.stamps))):
            with open_video(self.path) as file:
                self._index = scan(file, picture_stream(file), self._rate, self._first_stamp, limit)
        return self._index

    def count(self, limit: int | None = None) -> int:
        """Reads the packets without decoding them, which finds a truncated file before hours go into rendering it."""
        count = len(self._scanned(limit).stamps)
        return min(count, limit or count)

    def times(self, limit: int | None = None) -> Sequence[Fraction]:
        """Those of `count(limit)` frames."""
        index = self._scanned(limit)
        return [stamp * (self._tick if index.timed else 1 / self._rate) for stamp in index.stamps[:limit]]

    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        with open_video(self.path) as file:
            stream = picture_stream(file)
            stream.cctx.thread_type = "AUTO"
            broadcast = is_broadcast(file)
            # These two have frames whose own stamps are not to be trusted.
            index = self._scanned(frames[-1] + 1) if frames and (broadcast or file.format.name == AVI) else None
            stamps = index.stamps if index and index.timed else ()
            decoded: Iterator[tuple[int, av.VideoFrame]] = enumerate(_decoded(file, stream))
            if broadcast and stamps:
                decoded = _numbered(stamps, _decoded(file, stream))
            number, frame = -1, None
            for wanted in frames:
                if wanted > number + 1 and (landed := self._seek(file, stream, number, wanted, frames[-1])):
                    decoded = landed
                while number < wanted:
                    number, frame = next(decoded, (wanted, frame if broadcast and wanted < len(stamps) else None))
                if frame is None:
                    return
                if frame.is_corrupt and not broadcast:
                    raise DibrError(f"frame {number} is damaged")
                if broadcast and (frame.is_corrupt or number > wanted) and not self._glitched:
                    self._glitched = True
                    _log.warning("%s: frame %d is damaged; such frames are patched from others", self.path, wanted)
                stamp = stamps[wanted] if wanted < len(stamps) else frame.best_effort_timestamp
                time = number / self._rate if stamp is None else stamp * self._tick
                yield Stored(time, partial(self._convert, to_picture, frame), partial(self._convert, to_gray, frame))

    def _seek(
        self, file: InputContainer, stream: VideoStream, number: int, wanted: int, last: int
    ) -> Iterator[tuple[int, av.VideoFrame]] | None:
        """The numbered frames from the keyframe before `wanted`, or None if going on from `number` is as near."""
        index = self._scanned(last + 1)
        # If the first packet gives no frame, the packets are no guide to the numbers.
        if not index.seekable or index.stamps[0] != self._first_stamp or wanted >= len(index.stamps):
            return None
        keys = index.keyframes[: bisect.bisect_right(index.keyframes, index.stamps[wanted])]
        if not keys or keys[-1] <= index.stamps[number + 1]:
            return None
        for key in (keys[-1], *keys[-2:-1], index.stamps[0]):  # A demuxer may land late.
            file.seek(key, stream=stream)
            frames = file.decode(stream)
            first = next(frames, None)
            if first and first.pts is not None and first.pts <= index.stamps[wanted]:
                return _numbered(index.stamps, itertools.chain([first], frames))
        raise DibrError(f"frame {wanted} cannot be found")

    def _convert(self, convert: Callable[[av.VideoFrame], Converted], frame: av.VideoFrame) -> Converted:
        with about(self.path, av.FFmpegError):
            return convert(frame)


def _decoded(file: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
    """A broadcast goes on after a packet that cannot be decoded."""
    for packet in packets_of(file, stream) if is_broadcast(file) else file.demux(stream):
        if packet.stream_index == stream.index:
            try:
                yield from stream.decode(packet)
            except av.InvalidDataError:
                if not is_broadcast(file):
                    raise


def _numbered(stamps: Sequence[int], frames: Iterator[av.VideoFrame]) -> Iterator[tuple[int, av.VideoFrame]]:
    return ((bisect.bisect_left(stamps, frame.pts or 0), frame) for frame in frames)


def _first_frame(file: InputContainer, stream: VideoStream) -> av.VideoFrame | None:
    try:
        return next(_decoded(file, stream), None)
    except av.FFmpegError:  # Counting or reading says what is wrong.
        return None


def _describe(stream: Any) -> str:
    layout = stream.type == "audio" and stream.cctx and stream.cctx.layout.name
    codec = stream.cctx and stream.cctx.codec.canonical_name
    return " ".join(filter(None, [stream.type, codec, layout, stream.language != "und" and stream.language]))
