"""What scoring costs: SSIM beside scikit-image, all figures beside the render that they score, and a long report.

python bench/metrics.py DATA
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from playwright.sync_api import sync_playwright
from skimage.metrics import structural_similarity

import dibr_engine as dibr
from common import best_seconds, peak_megabytes, print_table, resized_clip
from dibr_engine.filling import Chain
from dibr_engine.io.reading import first_frame, open_clip
from dibr_engine.jobs.job import Job
from dibr_engine.pipeline import synthesize
from dibr_engine.quality.history import History
from dibr_engine.quality.ssim import ssim

SIZES = [(320, 240), (1920, 1080), (3840, 2160)]
FILLER = "background"  # The quickest render, beside which the figures cost the most.
LENGTHS = [20_000, 200_000]


def ssim_row(data: Path, size: tuple[int, int]) -> list[str]:
    clips = (open_clip(data / f"stage-dolly/{eye}.mp4") for eye in ("left", "right"))
    a, b = (cv2.resize(first_frame(clip).color().luma, size) for clip in clips)

    def theirs(kind: type = np.float32) -> float:
        options = {"data_range": 255, "gaussian_weights": True, "use_sample_covariance": False}
        return structural_similarity(a.astype(kind, copy=False), b.astype(kind, copy=False), **options)

    slow, quick = best_seconds(theirs, lambda: ssim(a + b, a - b, 255), rounds=5)
    gap = abs(theirs(np.float64) - ssim(a + b, a - b, 255))
    return ["{}x{}".format(*size), f"{1000 * slow:.1f}", f"{1000 * quick:.1f}", f"{slow / quick:.0f}x", f"{gap:.0e}"]


def cost_row(label: str, job: Job) -> list[str]:
    """On one thread, without reading or writing."""
    history, renders, scores = History(), [], []
    with dibr.Workers(1) as workers:
        for view in synthesize(job.requests(workers, job.frames, truth=True), Chain(FILLER), workers, plain=False):
            truth = view.target.truth()
            object.__setattr__(view.target, "truth", lambda truth=truth: truth)
            start = time.perf_counter()
            history.add(job.outcome(view, FILLER, measure=True)[1])
            scores.append(time.perf_counter() - start)
            renders.append(view.seconds)
    render, score = np.median(renders[1:]), np.median(scores[1:])
    return [label, f"{1000 * render:.1f}", f"{1000 * score:.1f}", f"{score / render:.2f}"]


def cost_rows(data: Path, tmp: Path) -> Iterator[list[str]]:
    for sources in "cam3,cam5", "cam5":
        yield cost_row(
            f"stage-rig, cam4 from {sources}", dibr.render(data / "stage-rig", sources, "cam4", frames=slice(20))
        )
    for size in SIZES:
        color, depth = (
            resized_clip(data / f"clips/robot-{n}.mp4", tmp / f"{n}.y4m", size, 20) for n in ("color", "depth")
        )
        yield cost_row(
            "One eye, {}x{}".format(*size), dibr.stereo(color, depth, keep="left", layout="right", truth=color)
        )


def long_row(count: int, tmp: Path) -> list[object]:
    rng, names = np.random.default_rng(0), [tmp / "test.y4m", tmp / "truth.y4m"]
    for name in names:
        with av.open(str(name), "w") as file:
            stream = file.add_stream("rawvideo", 30, width=16, height=16, pix_fmt="yuv420p")
            for planes in rng.integers(100, 110, (count, 24, 16), np.uint8):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
    peak = peak_megabytes("score", *names, "--report", tmp / "long.html", "--overwrite")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        (seconds,) = best_seconds(lambda: page.goto((tmp / "long.html").as_uri()))
    return [count, f"{(tmp / 'long.html').stat().st_size / 1e6:.2f}", f"{seconds:.2f}", f"{peak:.0f}"]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print_table(
        ["SSIM", "scikit-image, ms", "Ours, ms", "Speed-up", "Difference"], (ssim_row(folder, s) for s in SIZES)
    )
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["View", "Render, ms", "All figures, ms", "Ratio"], cost_rows(folder, Path(scratch)))
        print_table(["Frames", "Page, MB", "Opens in, s", "Peak, MB"], (long_row(n, Path(scratch)) for n in LENGTHS))
