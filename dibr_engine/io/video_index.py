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

_Y4M = "yuv4mpegpipe"
_Y4M_FRAME_HEADER = len(b"FRAME\n")
# Containers whose header states the length, so that a file which ends before it is truncated.
_STATED_LENGTH = ("mov", "matroska", "avi")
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


def scan(file: InputContainer, stream: VideoStream, rate: Fraction, limit: int | None) -> Index:
    """Damage beyond the first `limit` frames does no harm."""
    stamps: list[int | None] = []
    keyframes, end, fault = [], Fraction(0), None
    for packet in file.demux():
        if packet.is_corrupt:
            fault = f"truncated or damaged at frame {len(stamps)}"
            break
        if (start := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
            end = max(end, (start + (packet.duration or 0)) * fraction(packet.time_base))
        if packet.stream_index == stream.index and packet.size and not packet.is_discard:
            if file.format.name == _Y4M:
                return _y4m_index(Path(file.name), packet, limit)
            stamps.append(packet.pts)
            keyframes += [packet.pts] if packet.is_keyframe and packet.pts is not None else []
            if limit and len(stamps) == limit + _REORDERING:
                return _index(file, stamps, keyframes, limit)
    stated = Fraction(file.duration or 0, av.time_base)
    if not fault and file.format.name.startswith(_STATED_LENGTH) and end < stated - Fraction(3, 2) / rate:
        fault = f"truncated: it ends after {len(stamps)} frames, at {float(end):.2f} s of {float(stated):.2f} s"
    if not stamps or (fault and not (limit and limit <= len(stamps))):
        raise DibrError(fault or "has no frames")
    return _index(file, stamps, keyframes, limit if fault else None)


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
