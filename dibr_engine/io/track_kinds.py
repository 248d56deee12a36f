"""The ways in which one track gets into another container: as it is, or converted."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import av
from av.codec import Properties
from av.container import OutputContainer
from av.subtitles.subtitle import SubtitleSet

_AAC_BITS_PER_CHANNEL = 128_000
_AAC_RATES, _AAC_USUAL_RATE = (22050, 24000, 32000, 44100, 48000), 48000
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1"}  # Those that need no custom signalling.
_LEAD_IN = 3072  # Samples. The usual encoders put no more before the sound.
_ASS_FIELDS = 8  # Before the text of a decoded cue.


def codec_name(stream: Any) -> str:
    return stream.cctx.codec.canonical_name if stream.cctx else "unknown"


class Copied:
    """Packet for packet. `lost` counts those that were left out."""

    def __init__(self, source: Any, file: OutputContainer, ending: str) -> None:
        self._source, self._file, self.lost = source, file, 0
        self.stream = self._add(ending)

    def _add(self, ending: str) -> Any:
        stream: Any = self._file.add_stream_from_template(self._source)
        # FFmpeg calls all that an edit list hides a lead-in, and Matroska would count that into the film's length.
        edited = ending == ".mkv" and self._source.type == "audio" and "mov" in self._source.container.format.name
        self._cut = edited and stream.cctx.initial_padding > _LEAD_IN
        if self._cut:
            stream.cctx.initial_padding %= self._source.cctx.frame_size or 1
        return stream

    def would_play(self, stamp: int) -> bool:
        """Whether sound that the source's edit list hides at `stamp` is more than the new file can hide."""
        return self._cut or stamp >= max(self._source.start_time or 0, 0)

    def write(self, packet: av.Packet[Any]) -> None:
        with self._sparing():
            packet.stream = self.stream
            self._file.mux(packet)

    def flush(self) -> None:
        pass

    @contextmanager
    def _sparing(self) -> Iterator[None]:
        """A packet that a codec or the container refuses is not worth the film. A full disk is no fault of its."""
        try:
            yield
        except av.FFmpegError as error:
            if isinstance(error, OSError) and not isinstance(error, PermissionError):  # FFmpeg's -1 reads as that.
                raise
            self.lost += 1


class Reencoded(Copied):
    """Sound, decoded and encoded again."""

    @staticmethod
    def can_take(stream: Any) -> bool:
        return bool(stream.cctx and stream.cctx.sample_rate and 0 < stream.cctx.layout.nb_channels <= 8)

    @staticmethod
    def codec(ending: str) -> str:
        return "flac" if ending == ".mkv" else "aac"

    def _add(self, ending: str) -> Any:
        channels, rate = self._source.cctx.layout.nb_channels, self._source.cctx.sample_rate
        rate = rate if rate in _AAC_RATES or ending == ".mkv" else _AAC_USUAL_RATE
        stream: Any = self._file.add_stream(self.codec(ending), rate, layout=_LAYOUTS.get(channels, "7.1"))
        stream.cctx.bit_rate = _AAC_BITS_PER_CHANNEL * channels
        if ending == ".mkv" and (stored := self._source.cctx.format) and stored.bits > 16:
            stream.cctx.format = "s32"  # FLAC keeps 24 bits of it.
        self._setup: object = None
        self._position = 0  # In samples, at the end of the last frame.
        return stream

    def would_play(self, stamp: int) -> bool:
        return False  # The decoder drops it.

    def write(self, packet: av.Packet[Any] | None) -> None:
        with self._sparing():
            for frame in self._source.cctx.decode(packet):
                if self._setup != (setup := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    context = self.stream.cctx  # A broadcast changes its channels between programmes.
                    self._setup, self._resampler = (
                        setup,
                        av.AudioResampler(context.format, context.layout, context.rate),
                    )
                for each in self._resampler.resample(frame):
                    self._encode(each)

    def _encode(self, frame: av.AudioFrame | None) -> None:
        if frame is not None:
            start = self._position if frame.time is None else round(frame.time * frame.sample_rate)
            frame.pts, frame.time_base, self._position = start, Fraction(1, frame.sample_rate), start + frame.samples
        for packet in self.stream.encode(frame):
            super().write(packet)

    def flush(self) -> None:
        self.write(None)
        with self._sparing():
            for frame in (*(self._resampler.resample(None) if self._setup else ()), None):
                self._encode(frame)


class Retyped(Copied):
    """Subtitles that are text, in the container's own format for it."""

    @staticmethod
    def can_take(stream: Any) -> bool:
        return bool(stream.cctx and stream.cctx.codec.properties & Properties.TEXT_SUB.value)

    @staticmethod
    def codec(ending: str) -> str:
        return "subrip" if ending == ".mkv" else "mov_text"

    def _add(self, ending: str) -> Any:
        self._source.cctx.open()
        stream: Any = self._file.add_stream(self.codec(ending))
        stream.cctx.subtitle_header = self._source.cctx.subtitle_header
        stream.time_base = stream.cctx.time_base = Fraction(1, 1000)
        self._overlaps = ending == ".mkv"  # MP4 shows one cue at a time, so those that overlap are joined.
        self._showing: list[tuple[int, bytes]] = []  # The end of each, and its line of ASS.
        self._written: int | None = None  # The time up to which they are in the file.
        return stream

    def write(self, packet: av.Packet[Any]) -> None:
        with self._sparing():
            cue, start = self._source.cctx.decode2(packet), packet.pts or 0
            if lines := [(start + (packet.duration or 0), each.ass) for each in cue or ()]:
                if self._overlaps or not (packet.duration or self._showing):
                    self._show([line for _, line in lines], start, lines[0][0])
                else:
                    self._write_until(start)
                    self._showing += lines

    def _write_until(self, time: int) -> None:
        while self._showing and self._written is not None and self._written < time:
            start, self._written = self._written, max(min(time, *(end for end, _ in self._showing)), self._written + 1)
            self._show([line for _, line in self._showing], start, self._written)
            self._showing = [each for each in self._showing if each[0] > self._written]
        self._written = time if self._written is None else max(time, self._written)

    def _show(self, lines: list[bytes], start: int, end: int) -> None:
        texts = (line.split(b",", _ASS_FIELDS)[-1] for line in lines[1:])
        with self._sparing():
            packet = self.stream.cctx.encode_subtitle(SubtitleSet.create(rb"{\r}\N".join([lines[0], *texts]), 0, 0))
            packet.time_base, packet.pts, packet.dts, packet.duration = (
                self._source.time_base,
                start,
                start,
                end - start,
            )
            super().write(packet)

    def flush(self) -> None:
        if self._showing:
            self._write_until(max(self._showing)[0] + 1)
