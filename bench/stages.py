"""Where the time of a 1080p stereo frame goes, beside just copying the bytes; and the gain from a second core.

python bench/stages.py DATA
"""

import os
import pkgutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np

import dibr_engine as dibr
from common import best_seconds, print_table, resized_clip
from dibr_engine.cli.memory import reuse_freed_memory

SIZE, FRAMES = (1920, 1080), 64
# Each stage's function, and the bytes that it must write for one pixel of the input.
STAGES = {
    "Colour, to planes": ("dibr_engine.jobs.stereo.Stereo._decode", 3),
    "Depth, prepared": ("dibr_engine.jobs.stereo.Stereo._prepare", 4),
    "Cuts and cameras": ("dibr_engine.film.director.Director.request", 0),
    "Warp": ("dibr_engine.pipeline._warp", 16),
    "Fill": ("dibr_engine.pipeline.filled", 0),
    "Finish": ("dibr_engine.pipeline.finished", 0),
    "Pack, and reduce the chroma": ("dibr_engine.jobs.piece_files.PieceWriter.encode", 3),
    "Write": ("dibr_engine.jobs.piece_files.PieceWriter.write", 3),
}


def stage_seconds(save: Callable[[], object]) -> Counter[str]:
    spent: Counter[str] = Counter()

    def clocked(name: str, function: Callable[..., object]) -> Callable[..., object]:
        def call(*given: object, **named: object) -> object:
            start, result = time.thread_time(), function(*given, **named)
            spent[name] += time.thread_time() - start
            return result

        return call

    with ExitStack() as stack:
        for name, (target, _) in STAGES.items():
            stack.enter_context(mock.patch(target, clocked(name, pkgutil.resolve_name(target))))
        save()
    return spent


def copying(count: int) -> str:
    """Milliseconds, between arrays that are too many for the cache."""
    arrays = np.ones((16, count * SIZE[0] * SIZE[1]), np.uint8)
    return f"{best_seconds(lambda: np.copyto(arrays[:8], arrays[8:]))[0] / 8 * 1000:.1f}" if count else ""


def rows(clips: list[Path], out: Path) -> Iterator[list[object]]:
    def save(filler: str, workers: int) -> Callable[[], object]:
        return lambda: dibr.stereo(*clips, strength=2.5, filler=filler, workers=workers).save(out, overwrite=True)

    cores, stages, wholes = sorted(os.sched_getaffinity(0)), [], []
    for filler in "background", "temporal":
        for count in 2, 1:
            os.sched_setaffinity(0, cores[:count])
            wholes += best_seconds(save(filler, count))
        stages.append(stage_seconds(save(filler, 1)))
    for name, (_, count) in STAGES.items():
        yield [name, *(f"{1000 * each[name] / FRAMES:.1f}" for each in stages), copying(count)]
    for label, times in ("The whole job, on one core", wholes[1::2]), ("On two", wholes[::2]):
        yield [label, *(f"{1000 * each / FRAMES:.1f}" for each in times), ""]
    yield ["The gain", *(f"{one / two:.2f}x" for two, one in (wholes[:2], wholes[2:])), ""]


if __name__ == "__main__":
    reuse_freed_memory()
    with tempfile.TemporaryDirectory() as folder:
        data, tmp = Path(sys.argv[1]), Path(folder)
        files = [
            resized_clip(data / f"clips/robot-{n}.mp4", tmp / f"{n}.y4m", SIZE, FRAMES) for n in ("color", "depth")
        ]
        print_table(["Stage", "`background`, ms", "`temporal`, ms", "Copying, ms"], rows(files, tmp / "out.y4m"))
