"""A film's sound, subtitles, chapters and tags, carried into another file beside new pictures."""

import io
import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Disposition, Stream

from dibr_engine.errors import DibrError
from dibr_engine.io.broadcast import packets_of
from dibr_engine.io.clip import Excerpt
from dibr_engine.io.track_kinds import Copied, Reencoded, Retyped, codec_name
from dibr_engine.io.video import open_video, picture_stream
from dibr_engine.io.video_index import fraction

_log = logging.getLogger(__name__)
# FFmpeg would put more into these two than players take out.
_HELD = {
    ".mp4": ("aac", "mp2", "mp3", "ac3", "eac3", "dts", "opus", "flac", "alac", "mov_text", "dvd_subtitle"),
    ".mov": ("aac", "mp2", "mp3", "ac3", "eac3", "alac", "pcm_s16", "pcm_s24", "pcm_s32", "pcm_f32", "mov_text"),
}
_TRACK_TAGS = ("language", "title", "name")  # The rest are statistics that no longer hold.
_OLD_FILE_TAGS = ("major_brand", "minor_version", "compatible_brands", "encoder", "duration")
_SLACK = 10  # Seconds by which a track may lie behind the pictures in a file.
_MILLISECOND = Fraction(1, 1000)


class Tracks:
    """It plans at once, so that what cannot be carried is refused before any rendering."""

    def __init__(self, excerpt: Excerpt, path: Path) -> None:
        self._excerpt, self._name, self._ending = excerpt, path.name, path.suffix.lower()
        self._stack = ExitStack()
        self._source = self._stack.enter_context(open_video(excerpt.path))
        self._clock, self._origin = Fraction(-_SLACK), Fraction(0)
        self._pictures = picture_stream(self._source)
        self._packets = packets_of(self._source, self._pictures)
        self._ends: dict[int, int] = {}  # Of each track's last packet, in its own unit.
        self._tracks: dict[int, Copied] = {}
        try:
            streams = [stream for stream in self._source.streams if stream.type in ("audio", "subtitle")]
            self._kinds = {stream: self._plan(stream) for stream in streams}
        except BaseException:
            self._stack.close()
            raise

    def _plan(self, stream: Stream) -> type[Copied]:
        if self._holds(stream):
            return Copied
        label = f"the {stream.type} track {stream.index} ({codec_name(stream)}) of {self._excerpt.path}"
        kind = Reencoded if stream.type == "audio" else Retyped
        if not kind.can_take(stream):
            other = "write .mkv, or " * (self._ending != ".mkv")
            raise DibrError(f"cannot hold {label}; {other}leave all tracks out with --no-tracks")
        _log.warning("%s: %s is converted to %s", self._name, label, kind.codec(self._ending))
        return kind

    def _holds(self, stream: Stream) -> bool:
        if self._ending in _HELD:
            return codec_name(stream).startswith(_HELD[self._ending])
        try:
            with av.open(io.BytesIO(), "w", format="matroska") as trial:
                trial.add_stream_from_template(stream)
                trial.start_encoding()
        except (ValueError, av.FFmpegError):
            return False
        return True

    def add_to(self, file: OutputContainer, pictures: Stream, origin: Fraction) -> None:
        """`origin` is the source's time that becomes 0."""
        self._origin, source = origin, self._source
        file.metadata.update({key: text for key, text in source.metadata.items() if key.lower() not in _OLD_FILE_TAGS})
        pictures.metadata.update(_tags(self._pictures.metadata))
        for stream, kind in self._kinds.items():
            self._tracks[stream.index] = track = kind(stream, file, self._ending)
            track.stream.metadata.update(_tags(stream.metadata))
            track.stream.disposition = stream.disposition
        chapters = list(self._chapters())
        file.set_chapters(chapters)
        lost = []
        for stream in source.streams:
            if stream.type == "attachment" and self._ending == ".mkv":  # Mostly the subtitles' fonts.
                file.add_stream_from_template(stream)
            elif stream.type != "data" and stream not in self._kinds and stream.index != self._pictures.index:
                lost.append("cover" if Disposition.attached_pic in stream.disposition else stream.type)
        if lost:
            _log.warning("%s: left out of %s: %s", self._name, self._excerpt.path, ", ".join(lost))

    def _chapters(self) -> Iterator[Any]:
        for number, chapter in enumerate(self._source.chapters(), 1):
            tick = fraction(chapter["time_base"] or 1)
            start, end = self._clipped(chapter["start"] * tick, chapter["end"] * tick)
            if start < end or (chapter["start"] == chapter["end"] and self._excerpt.covers(chapter["start"] * tick)):
                times = {"start": max(round(start / _MILLISECOND), 0), "end": round(end / _MILLISECOND)}
                yield {"id": number, **times, "time_base": _MILLISECOND, "metadata": chapter["metadata"]}

    def _clipped(self, start: Fraction, end: Fraction) -> tuple[Fraction, Fraction]:
        """What the excerpt has of an interval, in the new file's time."""
        first, last = self._excerpt.start, self._excerpt.end
        start, end = start if first is None else max(start, first), end if last is None else min(end, last)
        return start - self._origin, end - self._origin

    def advance(self, time: Fraction | None) -> None:
        """Write what the source stores before its picture at `time` in the new file, or with None all that is left."""
        end = self._excerpt.end
        until = self._origin + time if time is not None else None if end is None else end + _SLACK
        while self._tracks and (until is None or self._clock < until):
            if (packet := self._next()) is None:
                break
            stamp = packet.dts if packet.pts is None else packet.pts
            if packet.stream_index == self._pictures.index and stamp is not None:
                self._clock = stamp * fraction(packet.time_base)
            elif packet.stream_index in self._tracks and packet.size:
                self._take(packet, stamp)
        if time is None:
            for index, track in self._tracks.items():
                track.flush()
                if track.lost:
                    words = "%s: damaged or mistimed packets left out of track %d of %s: %d"
                    _log.warning(words, self._name, index, self._excerpt.path, track.lost)

    def _next(self) -> av.Packet[Any] | None:
        try:
            return next(self._packets, None)
        except av.FFmpegError as error:
            _log.warning("%s: the tracks of %s end early: %s", self._name, self._excerpt.path, error.strerror)
            return None

    def _take(self, packet: av.Packet[Any], stamp: int | None) -> None:
        """A packet without a time follows the last. Sound that leaps ahead would shut out all that comes after it."""
        index, tick = packet.stream_index, fraction(packet.time_base)
        track, end = self._tracks[index], self._ends.get(index)
        stamp, is_sound = end if stamp is None else stamp, track.stream.type == "audio"
        if stamp is None or (is_sound and end is not None and stamp * tick > max(end * tick, self._clock) + _SLACK):
            track.lost += 1
            return
        self._ends[index] = stamp + (packet.duration or 0)
        if not (is_sound and packet.is_discard and track.would_play(stamp)):
            self._carry(packet, stamp)

    def _carry(self, packet: av.Packet[Any], stamp: int) -> None:
        """Sound is cut between packets. A subtitle that lies across a cut is shortened."""
        tick, track = fraction(packet.time_base), self._tracks[packet.stream_index]
        if track.stream.type == "subtitle" and packet.duration:
            start, end = self._clipped(stamp * tick, (stamp + packet.duration) * tick)
            if start >= end:
                return
            packet.duration = round((end - start) / tick)
        elif self._excerpt.covers(stamp * tick):
            start = stamp * tick - self._origin
        else:
            return
        packet.pts = packet.dts = round(start / tick)
        track.write(packet)

    def close(self) -> None:
        self._stack.close()


def _tags(metadata: Mapping[str, str]) -> dict[str, str]:
    """What MP4 reads as a track's name, every container writes as its title."""
    kept = {key.lower(): text for key, text in metadata.items() if key.lower() in _TRACK_TAGS}
    return {"title" if key == "name" else key: text for key, text in kept.items()}
