"""Broadcast streams, such as TS and VOB, whose clock may start afresh at any packet."""

from collections.abc import Iterator
from typing import Any

import av
from av.container import Container, InputContainer
from av.format import Flags
from av.video.stream import VideoStream

_LONGEST_GAP = 10  # Seconds between two pictures. FFmpeg's own tool takes more for a new clock too.


def is_broadcast(file: Container) -> bool:
    return bool(file.format.flags & Flags.ts_discont.value)


def packets_of(file: InputContainer, pictures: VideoStream) -> Iterator[av.Packet[Any]]:
    """Those of every stream, on one clock. Where the pictures' jumps, as between joined files, it runs on."""
    return _on_one_clock(file, pictures) if is_broadcast(file) else file.demux()


def _on_one_clock(file: InputContainer, pictures: VideoStream) -> Iterator[av.Packet[Any]]:
    shift = former = 0.0  # In seconds.
    clock: float | None = None
    end, period = 0.0, 1 / float(pictures.guessed_rate or 1)
    for packet in file.demux():
        if packet.dts is not None and packet.time_base:
            tick, own = float(packet.time_base), shift
            time = packet.dts * tick
            if packet.stream_index == pictures.index:
                shown = time if packet.pts is None else packet.pts * tick
                if clock is not None and not -period < time + shift - clock < _LONGEST_GAP:
                    former, shift = shift, max(end - shown, clock + period - time)
                own, clock = shift, time + shift
                end = max(end, shown + shift + period)
            elif clock is not None and abs(time + former - clock) < abs(time + shift - clock):
                own = former  # Sound is stored a little behind its pictures.
            if step := round(own / tick):
                packet.dts += step
                packet.pts = None if packet.pts is None else packet.pts + step
        yield packet
