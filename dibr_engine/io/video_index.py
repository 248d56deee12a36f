"""When each frame of a video is shown, from its packets alone."""

import bisect
from array import array
from collections.abc import Sequence, Set
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from dibr_engine.errors import DibrError
from dibr_engine.io.broadcast import is_broadcast, packets_of
from dibr_engine.io.checksum import checksum_of, file_checksum

_Y4M = "yuv4mpegpipe"
_Y4M_FRAME_HEADER = len(b"FRAME\n")
# Containers whose header states the length, so that a file which ends before it is truncated.
_STATED_LENGTH = ("mov", "matroska")
AVI = "avi"  # It stores only when each packet is decoded. The frames are shown at those times, in their own order.
_RIFF_HEADER, _UNKNOWN_SIZE = 8, 0xFFFFFFFF
_EXACT_SEEKING = ("mov", "matroska", _Y4M)
REORDERING = 32  # More frames than any codec stores out of their order.
_SUM_BYTES = len(checksum_of([]))


def fraction(ratio: Any) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)


@dataclass(frozen=True)
class Index:
    """`stamps` are in the stream's unit and in order, or without `timed` just the frames' numbers."""

    stamps: Sequence[int]
    keyframes: Sequence[int]  # Their numbers, or without `stamped` their places.
    places: Sequence[int]  # Of each frame among the packets, as far as the stamps tell.
    sums: bytes  # A checksum of each packet.
    first: int | None  # The stamp of the first frame that can be decoded.
    whole: bool
    timed: bool = True
    stamped: bool = True  # Whether a decoded frame's stamp tells its number.
    seekable: bool = True
    offsets: range | None = None  # In bytes, where frames have one size, in place of `sums`.

    def keyframes_up_to(self, number: int) -> list[int]:
        """The last two, the nearer first."""
        stop = bisect.bisect_right(self.keyframes, number)
        return list(self.keyframes[max(stop - 2, 0) : stop])[::-1]

    def checksum(self, path: Path, frames: range) -> bytes:
        """Of every packet that the frames may depend on."""
        if self.offsets:
            return file_checksum(
                path, *(self.offsets.start + n * self.offsets.step for n in (frames.start, frames.stop))
            )
        margin, places = 0 if self.stamped else REORDERING, self.places[frames.start : frames.stop]
        key = (self.keyframes_up_to(frames.start - margin) or [0])[0]
        start, stop = self.places[key], max(places, default=-1) + 1 + margin
        return checksum_of([self.sums[start * _SUM_BYTES : stop * _SUM_BYTES]])


def is_frame(packet: av.Packet[Any], stream: VideoStream, first: int | None) -> bool:
    """One that is shown before `first` needs pictures from before the place where the file was cut."""
    early = first is not None and packet.pts is not None and packet.pts < first
    return packet.stream_index == stream.index and bool(packet.size) and not (packet.is_discard or early)


def scan(file: InputContainer, stream: VideoStream, rate: Fraction, first: int | None, limit: int | None) -> Index:
    """`first` is the stamp of the first frame that can be decoded. Damage beyond `limit` frames does no harm."""
    stamps: list[int | None] = []
    keys, sums, end, fault = set(), bytearray(), Fraction(0), None
    avi, broadcast = file.format.name == AVI, is_broadcast(file)
    for packet in packets_of(file, stream):
        if packet.is_corrupt and not broadcast:  # There it is a glitch, and elsewhere the file's end.
            fault = f"truncated or damaged at frame {len(stamps)}"
            break
        is_picture, start = packet.stream_index == stream.index, packet.dts if avi or packet.pts is None else packet.pts
        if start is not None and packet.time_base and (is_picture or not avi):
            end = max(end, (start + (packet.duration or 0)) * fraction(packet.time_base))
        if is_frame(packet, stream, first):
            if file.format.name == _Y4M:
                return _y4m_index(Path(file.name), packet, limit)
            if packet.is_keyframe:
                keys.add(len(stamps))
            stamps.append(packet.dts if avi else packet.pts)
            sums += checksum_of([str(stamps[-1]).encode(), memoryview(packet)])
            if limit and len(stamps) == limit + REORDERING:
                return _index(file, stamps, keys, bytes(sums), first, limit)
    if not fault and end < (stated := _stated_length(file, stream)) - Fraction(3, 2) / rate:
        fault = f"truncated: it ends after {len(stamps)} frames, at {float(end):.2f} s of {float(stated):.2f} s"
    if not stamps or (fault and not (limit and limit <= len(stamps))):
        raise DibrError(fault or "has no frames")
    return _index(file, stamps, keys, bytes(sums), first, limit if fault else None)


def _stated_length(file: InputContainer, stream: VideoStream) -> Fraction:
    """The seconds that the packets must fill, or 0. An AVI counts empty chunks too, so a whole one may fall short."""
    if file.format.name == AVI and _lacks_bytes(Path(file.name)):
        return stream.frames * fraction(stream.time_base)
    return Fraction((file.duration or 0) if file.format.name.startswith(_STATED_LENGTH) else 0, av.time_base)


def _lacks_bytes(avi: Path) -> bool:
    """It is a row of RIFF chunks, each of which states its size unless it was written to a pipe."""
    with avi.open("rb") as file:
        while (header := file.read(_RIFF_HEADER)).startswith(b"RIFF"):
            if (size := int.from_bytes(header[4:], "little")) == _UNKNOWN_SIZE:
                return False
            file.seek(file.tell() + size)
        return file.tell() > avi.stat().st_size


def _index(
    file: InputContainer,
    stamps: Sequence[int | None],
    keys: Set[int],
    sums: bytes,
    first: int | None,
    limit: int | None,
) -> Index:
    known = {stamp: place for place, stamp in enumerate(stamps) if stamp is not None}
    timed, numbers = len(known) == len(stamps), range(len(stamps))
    shown = array("q", sorted(known)) if timed else numbers
    places = array("i", map(known.__getitem__, shown)) if timed else numbers
    # If the first packet gives no frame, the packets are no guide to the numbers.
    stamped = timed and file.format.name != AVI and shown[0] == first
    keyframes = array("i", (number for number, place in enumerate(places) if place in keys))
    seekable = stamped and file.format.name.startswith(_EXACT_SEEKING)
    return Index(shown[:limit], keyframes, places, sums, first, not limit, timed, stamped, seekable)


def _y4m_index(path: Path, first: av.Packet[Any], limit: int | None) -> Index:
    start, step = (first.pos or 0) - _Y4M_FRAME_HEADER, first.size + _Y4M_FRAME_HEADER
    count, rest = divmod(path.stat().st_size - start, step)
    if rest and not (limit and limit <= count):
        raise DibrError(f"truncated in frame {count}")
    numbers = range(count)
    return Index(numbers, numbers, numbers, b"", 0, not rest, offsets=range(start, start + count * step, step))
