"""Video files, read with PyAV."""

import itertools
import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from dibr_engine.camera import MAX_PIXELS, SIZE_LIMIT, require_size
from dibr_engine.defaults import PICTURE_RATE
from dibr_engine.errors import DibrError, about
from dibr_engine.io.broadcast import is_broadcast, packets_of
from dibr_engine.io.clip import Playback, Stored
from dibr_engine.io.video_frames import orientation, passed_tags, to_gray, to_picture
from dibr_engine.io.video_index import AVI, Index, fraction, scan
from dibr_engine.io.video_seeking import Numbered, by_stamp, decoded, entered, entries

_log = logging.getLogger(__name__)
Converted = TypeVar("Converted")
_LOCAL_ONLY = {"protocol_whitelist": "file"}  # A playlist cannot name a network address.
_BOUNDED = {"max_pixels": str(MAX_PIXELS)}  # The probe and the decoder each need it, and then allocate no larger frame.


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    with about(path, av.FFmpegError), _container(path) as file:
        yield file


def _container(path: Path) -> InputContainer:
    # An absolute path is never taken for a URL.
    try:
        return av.open(str(path.absolute()), options=_LOCAL_ONLY | _BOUNDED)
    except (av.InvalidDataError, av.EOFError) as error:
        raise DibrError("truncated, damaged or not a video") from error


def picture_stream(file: InputContainer) -> VideoStream:
    """The first video stream that is no cover."""
    for stream in file.streams.video:
        if Disposition.attached_pic not in stream.disposition:
            if stream.cctx is None:
                raise DibrError("its video is in a codec that FFmpeg cannot decode")
            stream.cctx.options = dict(_BOUNDED)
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
            if not stream.cctx.width:  # FFmpeg forgets a size that it refuses.
                raise DibrError(f"is damaged, or its pictures are outside {SIZE_LIMIT}")
            require_size((stream.cctx.width, stream.cctx.height))
            self._rate = fraction(stream.guessed_rate or stream.average_rate or PICTURE_RATE)
            self._tick, aspect = fraction(stream.time_base or 1 / self._rate), fraction(stream.sample_aspect_ratio or 1)
            first = _first_frame(file, stream)  # Only a decoded frame tells the orientation and the light levels.
            self._first_stamp = first and first.pts
            aspect = 1 / aspect if first and orientation(first)[0] else aspect
            self.playback: Playback | None = Playback(self._rate, self._tick, aspect, **passed_tags(first))
            tags = first and (
                first.format.name,
                first.colorspace,
                first.color_range,
                first.color_trc,
                orientation(first),
            )
            self._format = repr((stream.cctx.extradata, tags)).encode()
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

    def checksum(self, frames: range) -> bytes:
        return self._format + self._scanned(frames.stop).checksum(self.path, frames)

    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        with about(self.path, av.FFmpegError), ExitStack() as opened:
            file = opened.enter_context(_container(self.path))
            stream, broadcast = _threaded(file), is_broadcast(file)
            # These two have frames whose own stamps are not to be trusted.
            index = self._scanned(frames[-1] + 1) if frames and (broadcast or file.format.name == AVI) else None
            stamps = index.stamps if index and index.timed else ()
            pictures = decoded(stream, packets_of(file, stream))
            numbered = by_stamp(stamps, pictures) if broadcast and stamps else enumerate(pictures)
            number, frame = -1, None
            for wanted in frames:
                if wanted > number + 1:
                    numbered = self._seek(opened, number, wanted, self._scanned(frames[-1] + 1)) or numbered
                while number < wanted:
                    number, frame = next(numbered, (wanted, frame if broadcast and wanted < len(stamps) else None))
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

    def _reopened(self, opened: ExitStack) -> VideoStream:
        opened.close()
        return _threaded(opened.enter_context(_container(self.path)))

    def _seek(self, opened: ExitStack, number: int, wanted: int, index: Index) -> Numbered | None:
        """The frames from a keyframe before `wanted`, or None if going on from `number` is as near."""
        keys = entries(index, wanted) if wanted < len(index.stamps) else []
        if not keys or keys[0] <= number + 1:
            return None
        for key in keys:
            frames = entered(partial(self._reopened, opened), index, key)
            if (first := next(frames, None)) and first[0] <= wanted:
                return itertools.chain([first], frames)
        raise DibrError(f"frame {wanted} cannot be found")

    def _convert(self, convert: Callable[[av.VideoFrame], Converted], frame: av.VideoFrame) -> Converted:
        with about(self.path, av.FFmpegError):
            require_size((frame.width, frame.height))  # A stream may change its size.
            return convert(frame)


def _threaded(file: InputContainer) -> VideoStream:
    stream = picture_stream(file)
    stream.cctx.thread_type = "AUTO"
    return stream


def _first_frame(file: InputContainer, stream: VideoStream) -> av.VideoFrame | None:
    try:
        return next(decoded(stream, packets_of(file, stream)), None)
    except av.FFmpegError:  # Counting or reading says what is wrong.
        return None


def _describe(stream: Any) -> str:
    layout = stream.type == "audio" and stream.cctx and stream.cctx.layout.name
    codec = stream.cctx and stream.cctx.codec.canonical_name
    return " ".join(filter(None, [stream.type, codec, layout, stream.language != "und" and stream.language]))
