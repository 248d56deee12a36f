"""Pieces of compressed video as one file, packet for packet, with the film's sound and subtitles."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.video.stream import VideoStream

from dibr_engine.errors import DibrError
from dibr_engine.io.clip import Playback
from dibr_engine.io.encoding import Encoding
from dibr_engine.io.tracks import Tracks
from dibr_engine.io.video import open_video, picture_stream
from dibr_engine.io.video_writer import MUXING, Clock

_STEREO_MODES = {
    "sbs": "left_right",
    "half-sbs": "left_right",
    "tb": "top_bottom",
    "half-tb": "top_bottom",
    "anaglyph": "anaglyph_cyan_red",
    "interlaced": "row_interleaved_lr",
}
_REORDERED = 2  # Frames that x264 and x265 may store before one that is shown earlier.
Part = tuple[Path, Sequence[Fraction]]  # A piece, and when each of its frames is shown in the source.


class Joiner:
    """Tracks that cannot be carried are refused at once. Frames keep their times, but an excerpt starts at 0."""

    def __init__(self, path: Path, playback: Playback, encoding: Encoding, *, excerpt: bool) -> None:
        self._path, self._playback, self._layout, self._excerpt = path, playback, encoding.layout, excerpt
        self._tracks = Tracks(encoding.tracks, path) if encoding.tracks else None

    def join(self, parts: Iterable[Part]) -> None:
        try:
            with av.open(str(self._path.absolute()), "w", container_options=MUXING) as file:
                for packet in self._packets(file, parts):
                    time = (packet.pts or 0) * self._playback.time_base
                    file.mux(packet)
                    if self._tracks:
                        self._tracks.advance(time)
                if self._tracks:
                    self._tracks.advance(None)
        except BaseException as error:
            self._path.unlink(missing_ok=True)  # It may have filled the disk.
            if isinstance(error, av.FFmpegError):
                raise DibrError(f"the file could not be finished: {error.strerror}") from error
            raise

    def _packets(self, file: av.container.OutputContainer, parts: Iterable[Part]) -> Iterator[av.Packet[Any]]:
        """A piece's own stamps tell only the order: its container may have rounded them."""
        clock, unshown = None, list[int]()
        for path, times in parts:
            with open_video(path) as piece:
                order = sorted(packet.pts or 0 for packet in piece.demux() if packet.size)
            if len(order) != len(times):
                raise DibrError(f"{path.parent} is damaged; delete it and run again")
            with open_video(path) as piece:
                if clock is None:
                    clock = Clock(self._playback, times[0] if self._excerpt or times[0] < 0 else Fraction(0))
                    stream = self._add_stream(file, picture_stream(piece), clock.origin)
                    delay = _REORDERED * picture_stream(piece).cctx.has_b_frames
                    unshown = [clock.stamp_of(times[0]) - n * clock.period for n in range(delay, 0, -1)]
                stamps = dict(zip(order, map(clock.next_stamp, times), strict=True))
                for packet in (packet for packet in piece.demux() if packet.size):
                    packet.stream, packet.time_base, packet.duration = stream, self._playback.time_base, clock.period
                    packet.pts = stamps[packet.pts or 0]
                    packet.dts = heapq.heappushpop(unshown, packet.pts)  # So it also rises across a seam.
                    yield packet

    def _add_stream(self, file: av.container.OutputContainer, model: VideoStream, origin: Fraction) -> VideoStream:
        stream = file.add_stream_from_template(model)
        stream.time_base, matroska = self._playback.time_base, self._path.suffix.lower() == ".mkv"
        stream.cctx.sample_aspect_ratio = self._playback.pixel_aspect
        stream.cctx.framerate = self._playback.rate  # H.264's own header gives only the clock's.
        if model.cctx.codec.canonical_name == "hevc" and not matroska:
            stream.cctx.codec_tag = "hvc1"  # Apple's players take no other.
        if matroska and self._layout in _STEREO_MODES:
            stream.metadata["stereo_mode"] = _STEREO_MODES[self._layout]
        if self._tracks:
            self._tracks.add_to(file, stream, origin)
        return stream

    def close(self) -> None:
        if self._tracks:
            self._tracks.close()
