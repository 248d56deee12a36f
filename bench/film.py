"""Converting a film: the time beside the codecs' own, and what small or soft depth costs.

python bench/film.py DATA
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

import dibr_engine as dibr
from common import best_seconds, print_table, resized_clip, run_dibr
from dibr_engine.io.encoding import FORMATS

SIZE, FRAMES = (1920, 1080), 240
X264 = FORMATS["h264"]
CHANGES = {
    "True": lambda depth: depth,
    "A quarter of the size": lambda depth: cv2.resize(depth, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA),
    "That, enlarged bilinearly": lambda depth: cv2.resize(CHANGES["A quarter of the size"](depth), depth.shape[::-1]),
}


def decoded(path: Path) -> Iterator[av.VideoFrame]:
    with av.open(str(path)) as file:
        file.streams.video[0].cctx.thread_type = "AUTO"
        yield from file.decode(video=0)


def codecs_alone(color: Path, depth: Path, pairs: list[av.VideoFrame], out: Path) -> None:
    """Decode both inputs, and encode the finished pairs, which are in memory, with the engine's settings."""
    with av.open(str(out), "w") as file:
        options = {**X264.options, "crf": str(X264.quality)}
        stream = file.add_stream(X264.encoder, 30, options, width=pairs[0].width, height=pairs[0].height)
        stream.cctx.thread_type = "AUTO"
        for pair, _, _ in zip(pairs, decoded(color), decoded(depth), strict=True):
            file.mux(stream.encode(pair))
        file.mux(stream.encode())


def speed_row(color: Path, depth: Path, filler: str) -> list[object]:
    out, raw = color.with_name("out.mp4"), color.with_name("out.y4m")
    dibr.stereo(color, depth, filler=filler).save(raw, overwrite=True)
    pairs = list(decoded(raw))
    for pair in pairs:
        pair.pict_type = av.video.frame.PictureType.NONE  # Or else each would be encoded as a keyframe.
    seconds = best_seconds(
        lambda: codecs_alone(color, depth, pairs, out),
        lambda: dibr.stereo(color, depth, filler=filler).save(out, overwrite=True),
        lambda: run_dibr("stereo", color, depth, "--filler", filler, "-o", out, "--overwrite"),
    )
    return [filler, *(f"{1000 * each / FRAMES:.1f}" for each in seconds), f"{seconds[1] / seconds[0]:.2f}x"]


def quality_row(dolly: Path, name: str, folder: Path) -> list[object]:
    depths = [CHANGES[name](frame.to_ndarray().astype(np.float32)) for frame in decoded(dolly / "disparity.mkv")]
    np.save(depth := folder / "depth.npy", depths)
    job = dibr.stereo(dolly / "left.mp4", depth, truth=dolly / "right.mp4", disparity_scale=256, keep="left")
    return [name, f"{np.mean([result.eyes['right'].metrics['psnr_y'] for result in job]):.2f}"]


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [
            resized_clip(data / f"clips/robot-{kind}.mp4", folder / f"{kind}.mp4", SIZE, FRAMES)
            for kind in ("color", "depth")
        ]
        header = ["Filler", "Codecs alone, ms", "Python call, ms", "Command, ms", "Call / codecs"]
        print_table(header, (speed_row(*files, filler) for filler in ("temporal", "background")))
        print_table(["Depth", "Y-PSNR, dB"], (quality_row(data / "stage-dolly", each, folder) for each in CHANGES))
