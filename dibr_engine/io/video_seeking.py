"""Entering a video at a keyframe, with each frame's number known."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from dibr_engine.errors import DibrError
from dibr_engine.io.broadcast import is_broadcast, packets_of
from dibr_engine.io.video_index import REORDERING, Index, is_frame

Numbered = Iterator[tuple[int, av.VideoFrame]]


def decoded(stream: VideoStream, packets: Iterable[av.Packet[Any]]) -> Iterator[av.VideoFrame]:
    """A broadcast goes on after a packet that cannot be decoded."""
    for packet in packets:
        if packet.stream_index == stream.index:
            try:
                yield from stream.decode(packet)
            except av.InvalidDataError:
                if not is_broadcast(stream.container):
                    raise


def by_stamp(stamps: Sequence[int], frames: Iterator[av.VideoFrame]) -> Numbered:
    return ((bisect.bisect_left(stamps, frame.pts or 0), frame) for frame in frames)


def entries(index: Index, wanted: int) -> list[int]:
    """The keyframes from which `wanted` may be reached, the nearest first. A demuxer may land late."""
    if index.stamped:
        return [*index.keyframes_up_to(wanted), 0]
    return index.keyframes_up_to(wanted - REORDERING)[1:]  # Counting starts at the next one.


def entered(reopen: Callable[[], VideoStream], index: Index, key: int) -> Numbered:
    """The frames from about the keyframe `key` on. `reopen` gives the stream at its start."""
    if index.seekable:
        stream = reopen()
        _file(stream).seek(index.stamps[key], stream=stream)
        return by_stamp(index.stamps, _file(stream).decode(stream))
    if index.stamped:
        return by_stamp(index.stamps, decoded(stream := reopen(), _packets_from(stream, index, key)))
    passed, number, _ = _next_keyframe(reopen(), index, 0)
    lost = number - passed  # A file that was cut may start with packets that give no frame.
    _, number, frames = _next_keyframe(reopen(), index, key)
    return enumerate(frames, number - lost)


def _file(stream: VideoStream) -> InputContainer:
    assert isinstance(stream.container, InputContainer)
    return stream.container


def _packets_from(stream: VideoStream, index: Index, key: int) -> Iterator[av.Packet[Any]]:
    """Those before are read but not decoded."""
    packets, place = packets_of(_file(stream), stream), index.places[key]
    frames = (packet for packet in packets if is_frame(packet, stream, index.first))
    return itertools.chain(itertools.islice(frames, place, place + 1), packets)


def _next_keyframe(stream: VideoStream, index: Index, start: int) -> tuple[int, int, Iterator[av.VideoFrame]]:
    """Decode from packet `start`. Returns how many frames pass, the keyframe's number, and the frames from it on.

    That number is its packet's, and one more for each later packet that is shown earlier.
    """
    key, places = index.keyframes[bisect.bisect_right(index.keyframes, start)], itertools.count(start)

    def marked(packet: av.Packet[Any]) -> av.Packet[Any]:
        if is_frame(packet, stream, index.first):
            packet.duration = next(places)  # A decoder passes it on to the frame, and nothing else reads it.
        return packet

    frames, number = decoded(stream, map(marked, _packets_from(stream, index, start))), key
    for passed, frame in enumerate(frames):
        if frame.duration == key:
            return passed, number, itertools.chain([frame], frames)
        number += frame.duration > key
    raise DibrError(f"frame {key} cannot be found")
