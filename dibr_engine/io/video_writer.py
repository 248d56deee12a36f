"""Compressed video, written with PyAV: H.264 for pictures, and lossless for masks and depth."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.video.stream import VideoStream

from dibr_engine.arrays import Array
from dibr_engine.errors import DibrError
from dibr_engine.io.clip import Playback
from dibr_engine.io.video_frames import FULL_RANGE, LIMITED_RANGE, MATRIX_CODES, plane_array
from dibr_engine.io.yuv import VideoPlanes
from dibr_engine.threads import usable_cores
from dibr_engine.view import Gray, Picture

# Slower presets look further ahead, which takes over a gigabyte for a 1080p pair. A low CRF makes up for this one.
_H264 = {"preset": "veryfast", "crf": "16"}
_LOSSLESS_H264 = {"preset": "veryfast", "qp": "0"}
# What that preset takes when it is alone. Each of these holds frames, so encoders that run side by side divide them.
_LOOKAHEAD, _B_FRAMES, _THREADS_PER_CORE = 10, 3, 1.5
_FEWEST_THREADS = 2  # With one, an encoder would work in the caller, and all of them would take turns.


class VideoWriter:
    """Frames keep their spacing in time, and the first is at 0. `views` is the number of such videos being written."""

    def __init__(self, path: Path, playback: Playback, views: int) -> None:
        self._playback, self._views, self._matroska = playback, views, path.suffix.lower() == ".mkv"
        self._file = av.open(str(path.absolute()), "w")
        self._stream: VideoStream | None = None
        self._start, self._last_pts = Fraction(0), -1

    def encode(self, image: Picture | Gray) -> av.VideoFrame:
        stored = VideoPlanes.of(image, h264=True)
        space = stored.space
        name = "gray" if stored.sampling == "mono" else f"yuv{stored.sampling}p"
        frame = av.VideoFrame(*stored.size, name if space.bits == 8 else f"{name}{space.bits}le")
        for plane, values in zip(frame.planes, stored.planes, strict=True):
            plane_array(plane, space.bits)[:, : plane.width] = values
        frame.color_range = FULL_RANGE if space.full_range else LIMITED_RANGE
        frame.color_primaries, frame.color_trc = space.primaries, space.transfer
        if space.matrix != "rgb":
            frame.colorspace = MATRIX_CODES[space.matrix]
        return frame

    def write(self, number: int, time: Fraction, encoded: av.VideoFrame) -> None:
        try:
            if self._stream is None:
                self._stream, self._start = self._add_stream(encoded), time
            self._last_pts = max(round((time - self._start) / self._playback.time_base), self._last_pts + 1)
            encoded.pts, encoded.time_base = self._last_pts, self._playback.time_base
            self._mux(self._stream, encoded)
        except av.FFmpegError as error:
            raise DibrError(f"the encoder failed on frame {number}: {error.strerror}") from error

    def _add_stream(self, frame: av.VideoFrame) -> VideoStream:
        codec, options = "libx264", _H264
        if frame.format.name.startswith("gray"):
            codec, options = ("ffv1", {}) if self._matroska else ("libx264", _LOSSLESS_H264)
        if self._views > 1 and codec == "libx264":
            options = options | {"x264-params": _x264_share(self._views)}
        shape: dict[str, Any] = {"width": frame.width, "height": frame.height, "pix_fmt": frame.format.name}
        stream = self._file.add_stream(codec, self._playback.rate, options, **shape)
        assert isinstance(stream, VideoStream)
        context = stream.cctx
        context.time_base, context.sample_aspect_ratio = self._playback.time_base, self._playback.pixel_aspect
        context.colorspace, context.color_range = frame.colorspace, frame.color_range
        context.color_primaries, context.color_trc = frame.color_primaries, frame.color_trc
        context.thread_type = "AUTO"
        return stream

    def _mux(self, stream: VideoStream, frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            # The container takes the last frame's length from here, and all others from the timestamps.
            packet.duration = round(1 / (self._playback.rate * self._playback.time_base))
            self._file.mux(packet)

    def close(self) -> None:
        with self._file:
            if self._stream is not None:
                self._mux(self._stream, None)


def _x264_share(views: int) -> str:
    threads = max(int(_THREADS_PER_CORE * usable_cores() / views), _FEWEST_THREADS)
    return f"threads={threads}:rc-lookahead={max(_LOOKAHEAD // views, 1)}:bframes={_B_FRAMES // views}:sync-lookahead=0"


def encode_exr(values: Array) -> bytes:
    """One float32 channel, Y, as an EXR file. OpenCV's wheels cannot write these."""
    context = av.CodecContext.create("exr", "w")
    context.width, context.height, context.pix_fmt = values.shape[1], values.shape[0], "grayf32le"
    context.time_base, context.options = Fraction(1), {"compression": "zip16"}
    packets = [*context.encode(av.VideoFrame.from_ndarray(values, format="grayf32le")), *context.encode()]
    return b"".join(map(bytes, packets))
