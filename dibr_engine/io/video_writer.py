"""Compressed video, written with PyAV. Masks and depth are always lossless."""

from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.video.stream import VideoStream

from dibr_engine.defaults import Codec
from dibr_engine.errors import DibrError
from dibr_engine.io.clip import Playback
from dibr_engine.io.encoder_options import encoder_options
from dibr_engine.io.encoding import FORMATS, Encoding
from dibr_engine.io.tracks import Tracks
from dibr_engine.io.video_frames import FULL_RANGE, LIMITED_RANGE, MATRIX_CODES, plane_array
from dibr_engine.io.video_index import fraction
from dibr_engine.io.yuv import VideoPlanes
from dibr_engine.view import Gray, Picture

_STEREO_MODES = {
    "sbs": "left_right",
    "half-sbs": "left_right",
    "tb": "top_bottom",
    "half-tb": "top_bottom",
    "anaglyph": "anaglyph_cyan_red",
    "interlaced": "row_interleaved_lr",
}
_MUXING = {
    "avoid_negative_ts": "disabled",  # An audio codec's lead-in would push every picture later.
    "max_interleave_delta": "1000000",  # Microseconds. The muxer holds pictures back while it waits for a subtitle.
}


class VideoWriter:
    """Frames keep their times, but an excerpt starts at 0. `views` is the number of such videos being written."""

    def __init__(self, path: Path, playback: Playback, views: int, encoding: Encoding) -> None:
        self._playback, self._views, self._encoding = playback, views, encoding
        self._matroska = path.suffix.lower() == ".mkv"
        self._tracks = Tracks(encoding.tracks, path) if encoding.tracks else None
        self._file = av.open(str(path.absolute()), "w", container_options=_MUXING)
        self._stream: VideoStream | None = None
        self._origin, self._last_pts = Fraction(0), -1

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
                self._origin = time if number or time < 0 else Fraction(0)
                self._stream = self._add_stream(frame, encoding)
            self._last_pts = max(round((time - self._origin) / self._playback.time_base), self._last_pts + 1)
            frame.pts, frame.time_base = self._last_pts, self._playback.time_base
            self._mux(self._stream, frame)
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
        if encoding.codec == "hevc" and not self._matroska:
            context.codec_tag = "hvc1"  # Apple's players take no other.
        if self._matroska and encoding.layout in _STEREO_MODES:
            stream.metadata["stereo_mode"] = _STEREO_MODES[encoding.layout]
        if self._tracks:
            self._tracks.add_to(self._file, stream, self._origin)
        return stream

    def _mux(self, stream: VideoStream, frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            # The container takes the last frame's length from here, and all others from the timestamps.
            packet.duration = round(1 / (self._playback.rate * self._playback.time_base))
            time = (packet.pts or 0) * fraction(packet.time_base)
            self._file.mux(packet)
            if self._tracks:
                self._tracks.advance(time)

    def finish(self) -> None:
        try:
            if self._stream is not None:
                self._mux(self._stream, None)
                if self._tracks:
                    self._tracks.advance(None)
            self._file.close()
        except av.FFmpegError as error:
            raise DibrError(f"the file could not be finished: {error.strerror}") from error

    def close(self) -> None:
        with ExitStack() as stack:
            stack.callback(self._file.close)
            if self._tracks:
                self._tracks.close()
