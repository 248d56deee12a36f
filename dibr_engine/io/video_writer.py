"""One piece of compressed video, written with PyAV. Masks and depth are always lossless."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.video.stream import VideoStream

from dibr_engine.defaults import Codec
from dibr_engine.errors import DibrError
from dibr_engine.io.checksum import checksum_of
from dibr_engine.io.clip import Playback
from dibr_engine.io.encoder_options import encoder_options
from dibr_engine.io.encoding import FORMATS, Encoding
from dibr_engine.io.video_frames import FULL_RANGE, LIMITED_RANGE, MATRIX_CODES, plane_array
from dibr_engine.io.yuv import VideoPlanes
from dibr_engine.view import Gray, Picture

MUXING = {
    "avoid_negative_ts": "disabled",  # An audio codec's lead-in would push every picture later.
    "max_interleave_delta": "1000000",  # Microseconds. The muxer holds pictures back while it waits for a subtitle.
}


class Clock:
    """Seconds in the source as stamps in the output, which start at `origin`."""

    def __init__(self, playback: Playback, origin: Fraction) -> None:
        self.origin, self._tick, self._last = origin, playback.time_base, -1
        # The container takes the last frame's length from this, and all others from the stamps.
        self.period = max(round(1 / (playback.rate * self._tick)), 1)

    def stamp_of(self, time: Fraction) -> int:
        return round((time - self.origin) / self._tick)

    def next_stamp(self, time: Fraction) -> int:
        """It is later than the one before."""
        self._last = max(self.stamp_of(time), self._last + 1)
        return self._last


class VideoWriter:
    """`views` is the number of such videos being written."""

    def __init__(self, path: Path, playback: Playback, views: int, encoding: Encoding) -> None:
        self._playback, self._views, self._encoding = playback, views, encoding
        self._matroska = path.suffix.lower() == ".mkv"
        self._file = av.open(str(path.absolute()), "w", container_options=MUXING)
        self._stream: VideoStream | None = None
        self.form = ""

    def encode(self, image: Picture | Gray) -> tuple[av.VideoFrame, Encoding]:
        if isinstance(image, Gray):
            codec: Codec = "ffv1" if self._matroska else "h264"
            return self._frame(VideoPlanes.of(image)), Encoding(codec, None if self._matroska else 0)
        encoding = replace(self._encoding, codec=self._encoding.codec_for(image.space))
        if encoding.codec == "ffv1" and image.space.matrix == "rgb":
            frame = av.VideoFrame.from_ndarray(image.rgb, "gbrp" if image.space.bits == 8 else "gbrp16le")
            return frame.reformat(format="bgr0") if image.space.bits == 8 else frame, encoding
        stored = VideoPlanes.of(image, coarsest=encoding.chroma, encoding=encoding)
        frame = self._frame(stored)
        # Several codes name one matrix, and the source's may be one that is only passed through.
        own = self._playback.matrix_code if image.space.matrix != "rgb" else None
        frame.colorspace = MATRIX_CODES[stored.space.matrix] if own is None else own
        return frame, encoding

    @staticmethod
    def _frame(stored: VideoPlanes) -> av.VideoFrame:
        space, name = stored.space, "gray" if stored.sampling == "mono" else f"yuv{stored.sampling}p"
        frame = av.VideoFrame(*stored.size, name if space.bits == 8 else f"{name}{space.bits}le")
        for plane, values in zip(frame.planes, stored.planes, strict=True):
            plane_array(plane, space.bits)[:, : plane.width] = values
        frame.color_range = FULL_RANGE if space.full_range else LIMITED_RANGE
        frame.color_primaries, frame.color_trc = space.primaries, space.transfer
        return frame

    def write(self, number: int, time: Fraction, encoded: tuple[av.VideoFrame, Encoding]) -> None:
        frame, encoding = encoded
        try:
            if self._stream is None:
                self._clock, self._stream = Clock(self._playback, time), self._add_stream(frame, encoding)
            frame.pts, frame.time_base = self._clock.next_stamp(time), self._playback.time_base
            frame.duration = self._clock.period
            self._file.mux(self._stream.encode(frame))
        except av.FFmpegError as error:
            raise DibrError(f"the encoder failed on frame {number}: {error.strerror}") from error

    def _add_stream(self, frame: av.VideoFrame, encoding: Encoding) -> VideoStream:
        assert encoding.codec
        playback, options = self._playback, encoder_options(encoding, self._playback, self._views)
        shape: dict[str, Any] = {"width": frame.width, "height": frame.height, "pix_fmt": frame.format.name}
        stream = self._file.add_stream(FORMATS[encoding.codec].encoder, playback.rate, options, **shape)
        assert isinstance(stream, VideoStream)
        context = stream.cctx
        stream.time_base = context.time_base = playback.time_base
        context.sample_aspect_ratio = playback.pixel_aspect
        context.colorspace, context.color_range = frame.colorspace, frame.color_range
        context.color_primaries, context.color_trc = frame.color_primaries, frame.color_trc
        context.chroma_sample_location, context.thread_type = playback.chroma_location, "AUTO"
        self._file.start_encoding()
        setup = checksum_of([context.extradata or b""]).hex()[:8]
        self.form = f"{frame.width}x{frame.height}, {frame.format.name} in {encoding.codec} with the setup {setup}"
        return stream

    def finish(self) -> Mapping[Path, int]:
        try:
            if self._stream is not None:
                self._file.mux(self._stream.encode(None))
            self._file.close()
        except av.FFmpegError as error:
            raise DibrError(f"the file could not be finished: {error.strerror}") from error
        return {}

    def close(self) -> None:
        self._file.close()
