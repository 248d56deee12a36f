"""The ways in which one track gets into another container: as it is, or converted."""

from fractions import Fraction
from typing import Any

import av
from av.codec import Properties
from av.container import OutputContainer

_AAC_BITS_PER_CHANNEL = 128_000
_AAC_RATES, _AAC_USUAL_RATE = (22050, 24000, 32000, 44100, 48000), 48000
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1"}  # Those that need no custom signalling.


def codec_name(stream: Any) -> str:
    return stream.cctx.codec.canonical_name if stream.cctx else "unknown"


class Copied:
    """Packet for packet."""

    def __init__(self, source: Any, file: OutputContainer, ending: str) -> None:
        self._source, self._file = source, file
        self.stream = self._add(ending)

    def _add(self, ending: str) -> Any:
        return self._file.add_stream_from_template(self._source)

    def write(self, packet: av.Packet[Any]) -> None:
        packet.stream = self.stream
        self._file.mux(packet)

    def flush(self) -> None:
        pass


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
        return stream

    def write(self, packet: av.Packet[Any] | None) -> None:
        try:
            frames = self._source.cctx.decode(packet)
        except av.InvalidDataError:  # The first packets after a cut may need those before it.
            return
        for frame in frames:
            self._file.mux(self.stream.encode(frame))

    def flush(self) -> None:
        self.write(None)
        self._file.mux(self.stream.encode(None))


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
        return stream

    def write(self, packet: av.Packet[Any]) -> None:
        if cue := self._source.cctx.decode2(packet):
            new = self.stream.cctx.encode_subtitle(cue)
            new.time_base, new.pts, new.dts, new.duration = packet.time_base, packet.pts, packet.dts, packet.duration
            super().write(new)
