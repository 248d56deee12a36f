"""A 4K stereo pair on a GPU, beside the CPU and PyTorch's `grid_sample`, which ignores occlusion.

python bench/gpu.py    It needs the extra `cuda`, PyTorch and scikit-image, but no files.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction

import cv2
import numpy as np
import torch
from skimage.data import stereo_motorcycle

import dibr_engine as dibr
from common import print_table
from dibr_engine.defaults import COMFORT, STRENGTH, Device
from dibr_engine.devices import placing
from dibr_engine.filling import Chain
from dibr_engine.film.bars import Bars
from dibr_engine.film.director import Director
from dibr_engine.film.rig import StereoRig
from dibr_engine.film.source import Source, Traits
from dibr_engine.layout import Arrangement
from dibr_engine.pipeline import synthesize
from dibr_engine.view import Gray
from dibr_engine.warp.unknown import completed

SIZE, SBS, THREADS = (3840, 2160), Arrangement("sbs"), 4
Run = Callable[[int], np.ndarray]  # Makes so many pairs, and returns the last.


def photo() -> tuple[np.ndarray, np.ndarray]:
    """With 8-bit depth."""
    rgb, _, disparity = stereo_motorcycle()
    depth = cv2.normalize(completed(np.nan_to_num(disparity), ~np.isfinite(disparity)), None, 0, 255, cv2.NORM_MINMAX)
    return cv2.resize(rgb, SIZE, interpolation=cv2.INTER_CUBIC), cv2.resize(depth, SIZE, interpolation=0).astype(
        np.uint8
    )


def ours(rgb: np.ndarray, depth: np.ndarray, filler: str, device: Device) -> Run:
    """The stages of `dibr stereo`, between its decoder and its encoder."""
    picture, rig, place = dibr.Picture.from_rgb(rgb), StereoRig(), placing(device)

    def prepared(_: int) -> Source:
        return Source.of(picture, Gray.of(depth), Traits(), rig, Bars(), plain=False, place=place)

    def run(count: int) -> np.ndarray:
        director = Director(rig, lambda _: SBS.eyes, COMFORT)
        with dibr.Workers(THREADS if device == "cuda" else None) as workers:
            sources = enumerate(workers.map(prepared, range(count)))
            requests = (director.request(number, Fraction(number, 25), each, {}) for number, each in sources)
            eyes = (each.view for each in synthesize(requests, Chain(filler), workers, plain=False))
            for pair in workers.map(SBS.picture, zip(eyes, eyes, strict=True)):
                last = pair.color
        return last

    return run


def grid_sample(rgb: np.ndarray, depth: np.ndarray) -> Run:
    """From pinned memory to pinned memory, on two streams in turn."""
    color, codes = (torch.from_numpy(each).pin_memory() for each in (dibr.Picture.from_rgb(rgb).color, depth))
    outs = [torch.empty((3, SIZE[1], 2 * SIZE[0]), dtype=torch.uint8).pin_memory() for _ in range(2)]
    y, x = torch.meshgrid(*(torch.linspace(-1, 1, side, device="cuda") for side in SIZE[::-1]), indexing="ij")
    streams = [torch.cuda.Stream() for _ in outs]

    def run(count: int) -> np.ndarray:
        for number in range(count):
            with torch.cuda.stream(streams[number % 2]):
                source = color.cuda(non_blocking=True).float().expand(2, -1, -1, -1)
                shift = (codes.cuda(non_blocking=True) / 255 - 0.5) * (STRENGTH / 100)
                grid = torch.stack([torch.stack([x + side * shift, y], -1) for side in (-1, 1)])
                eyes = torch.nn.functional.grid_sample(source, grid, "bicubic", "border", align_corners=True)
                outs[number % 2].copy_(torch.cat(list(eyes.clamp(0, 255).byte()), -1), non_blocking=True)
        torch.cuda.synchronize()
        return outs[0].numpy()

    return run


def rate(run: Run, count: int) -> float:
    """Pairs a second, at best."""
    run(max(count // 10, 1))
    times = []
    for _ in range(3):
        start = time.perf_counter()
        run(count)
        times.append(time.perf_counter() - start)
    return count / min(times)


def kernel_times(run: Run, count: int = 20) -> Counter[str]:
    """Milliseconds for a pair, of all that runs on the device but the transfers, as its own clock counts them."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        run(count)
    events = (each for each in profile.key_averages() if "HtoD" not in each.key and "DtoH" not in each.key)
    return Counter({each.key: each.device_time_total / 1000 / count for each in events})


def rows(rgb: np.ndarray, depth: np.ndarray) -> Iterator[list[str]]:
    for filler in "background", "hhf", "temporal":
        gpu, cpu = ours(rgb, depth, filler, "cuda"), ours(rgb, depth, filler, "cpu")
        rates = [f"{rate(run, count):.0f}" for run, count in ((gpu, 30 if filler == "temporal" else 300), (cpu, 30))]
        close = np.mean(np.abs(gpu(2).astype(int) - cpu(2)).max(axis=0) <= 1)
        yield [filler, f"{kernel_times(gpu).total():.2f}", *rates, f"{close:.4%}"]
    peer = grid_sample(rgb, depth)
    pairs = rate(peer, 300)
    yield ["grid_sample", f"{kernel_times(peer).total():.2f}", f"{pairs:.0f}", "", ""]


if __name__ == "__main__":
    print(torch.cuda.get_device_name())
    header = ["Filler", "On the device, ms", "Pairs a second", "On the CPU", "Within one code of the CPU"]
    print_table(header, rows(*photo()))
