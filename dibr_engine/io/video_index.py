"""When each frame of a video is shown, from its packets alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from dibr_engine.errors import DibrError
from dibr_engine.io.broadcast import is_broadcast, packets_of

_Y4M = "yuv4mpegpipe"
_Y4M_FRAME_HEADER = len(b"FRAME\n")
# Containers whose header states the length, so that a file which ends before it is truncated.
_STATED_LENGTH = ("mov", "matroska")
AVI = "avi"  # It stores only when each packet is decoded. The frames are shown at those times, in their own order.
_RIFF_HEADER, _UNKNOWN_SIZE = 8, 0xFFFFFFFF
_EXACT_SEEKING = ("mov", "matroska", _Y4M)
_REORDERING = 32  # More frames than any codec stores out of their order.


def fraction(ratio: Any) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)


@dataclass(frozen=True)
class Index:
    """Timestamps in the stream's unit and in order, or without `timed` just the frames' numbers."""

    stamps: Sequence[int]
    keyframes: Sequence[int]
    whole: bool
    timed: bool
    seekable: bool


def scan(file: InputContainer, stream: VideoStream, rate: Fraction, first: int | None, limit: int | None) -> Index:
    """`first` is the stamp of the first frame that can be decoded. Damage beyond `limit` frames does no harm."""
    stamps: list[int | None] = []
    keyframes, end, fault = [], Fraction(0), None
    avi, broadcast = file.format.name == AVI, is_broadcast(file)
    for packet in packets_of(file, stream):
        if packet.is_corrupt and not broadcast:  # There it is a glitch, and elsewhere the file's end.
            fault = f"truncated or damaged at frame {len(stamps)}"
            break
        is_picture, start = packet.stream_index == stream.index, packet.dts if avi or packet.pts is None else packet.pts
        if start is not None and packet.time_base and (is_picture or not avi):
            end = max(end, (start + (packet.duration or 0)) * fraction(packet.time_base))
        if is_picture and packet.size and not packet.is_discard:
            if file.format.name == _Y4M:
                return _y4m_index(Path(file.name), packet, limit)
            if first is not None and packet.pts is not None and packet.pts < first:
                continue  # It needs pictures from before the place where the file was cut.
            stamps.append(packet.dts if avi else packet.pts)
            keyframes += [packet.pts] if packet.is_keyframe and packet.pts is not None else []
            if limit and len(stamps) == limit + _REORDERING:
                return _index(file, stamps, keyframes, limit)
    if not fault and end < (stated := _stated_length(file, stream)) - Fraction(3, 2) / rate:
        fault = f"truncated: it ends after {len(stamps)} frames, at {float(end):.2f} s of {float(stated):.2f} s"
    if not stamps or (fault and not (limit and limit <= len(stamps))):
        raise DibrError(fault or "has no frames")
    return _index(file, stamps, keyframes, limit if fault else None)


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


def _index(file: InputContainer, stamps: Sequence[int | None], keyframes: list[int], limit: int | None) -> Index:
    known = sorted({stamp for stamp in stamps if stamp is not None})
    timed = len(known) == len(stamps)
    seekable = timed and file.format.name.startswith(_EXACT_SEEKING)
    return Index((known if timed else range(len(stamps)))[:limit], sorted(keyframes), not limit, timed, seekable)


def _y4m_index(path: Path, first: av.Packet[Any], limit: int | None) -> Index:
    data = path.stat().st_size - (first.pos or 0) + _Y4M_FRAME_HEADER
    count, rest = divmod(data, first.size + _Y4M_FRAME_HEADER)
    if rest and not (limit and limit <= count):
        raise DibrError(f"truncated in frame {count}")
    return Index(range(count), range(count), not rest, True, True)
