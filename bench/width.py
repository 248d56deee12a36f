"""Every command, filler, layout, reader and writer at three sizes, on content that nothing was tuned to.

python bench/width.py [commands] [fillers] [layouts] [files]    The last full run is in bench/width.md.
"""

import functools
import sys
import tempfile
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

import dibr_engine as dibr
from common import best_seconds, print_table, run_dibr
from dibr_engine.defaults import Layout
from dibr_engine.io.clip import Playback
from dibr_engine.io.encoding import Encoding
from dibr_engine.io.reading import open_clip
from dibr_engine.io.writing import open_writer
from dibr_engine.layout import Arrangement
from dibr_engine.registry import installed

Size = tuple[int, int]
Row = tuple[str, Callable[[Size], Callable[[], object]], int]  # A label, what makes the timed call, and its frames.
SIZES, FRAMES = [(320, 240), (1920, 1080), (3840, 2160)], 4
PATIENCE = 15  # Seconds. A size that would take longer is left out.
YUV = dibr.ColorSpace("bt709", 8, False, (2, 2))
SCENE = """version = 1
depth_values = {{ kind = "inverse", near = 2, far = 20 }}
cameras.a = {{ {0}, cam_from_world = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]], color = "c.y4m", depth = "d.npy" }}
cameras.b = {{ {0}, cam_from_world = [[1, 0, 0, -0.03], [0, 1, 0, 0], [0, 0, 1, 0.01]] }}
"""


def blobs(size: Size, across: int, seed: int = 0) -> np.ndarray:
    """Smooth noise, with about so many humps in a row."""
    return cv2.resize(np.random.default_rng(seed).random((across * 9 // 16, across), np.float32), size, interpolation=2)


@functools.cache
def content(kind: str, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """RGB and 8-bit depth: a noisy picture on large shapes, or a smooth one behind 24 bars of 0.2% of the width."""
    if kind == "noise":
        rgb = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
        return rgb, np.where(blobs(size, 12) > 0.7, 230, 30).astype(np.uint8)
    rgb = (np.dstack([blobs(size, 100, seed) for seed in range(3)]) * 255).clip(0, 255).astype(np.uint8)
    bars = np.tile(np.arange(size[0]) % (size[0] // 24) < max(size[0] // 500, 1), (size[1], 1))
    return np.where(bars[..., None], np.uint8(240), rgb), np.where(bars, 230, 30).astype(np.uint8)


def holes(size: Size, share: float) -> np.ndarray:
    return (field := blobs(size, 24)) < np.quantile(field[::8, ::8], share)


def write(path: Path, size: Size, codec: str | None = None) -> None:
    picture = dibr.Picture.from_rgb(content("fences", size)[0])
    picture = dibr.Picture(picture.space.convert(picture.color, YUV), YUV)
    writer = open_writer(path, Playback(Fraction(25), Fraction(1, 25)), 1, Encoding(codec), 0)
    for number in range(FRAMES):
        moved = dibr.Picture(np.roll(picture.color, 2 * number, 2), YUV)
        writer.write(number, Fraction(number, 25), writer.encode(moved))
    writer.finish()
    writer.close()


def commands(tmp: Path) -> Iterator[Row]:
    @functools.cache
    def folder(size: Size) -> Path:
        (path := tmp / f"{size[0]}").mkdir()
        depth, mask = content("fences", size)[1], holes(size, 0.03)
        write(path / "c.y4m", size)
        for name, plane in ("d", depth), ("h", mask * np.uint8(255)), ("s", depth * np.uint16(9) * ~mask):
            np.save(path / f"{name}.npy", [np.roll(plane, 2 * number, 1) for number in range(FRAMES)])
        camera = "size = [{0}, {1}], intrinsics = [[{0}, 0, {2}], [0, {0}, {3}], [0, 0, 1]]"
        (path / "scene.toml").write_text(SCENE.format(camera.format(*size, size[0] / 2, size[1] / 2)))
        return path

    out, depth_out = tmp / "out.y4m", tmp / "%d.tif"
    calls: dict[str, Callable[[Path], object]] = {
        "stereo {}/c.y4m {}/d.npy --depth-kind inverse": lambda at: dibr.stereo(
            at / "c.y4m", at / "d.npy", depth_kind="inverse"
        ).save(out, overwrite=True),
        "render {} --to b": lambda at: dibr.render(at, target="b").save(out, overwrite=True),
        "fill {}/c.y4m {}/h.npy": lambda at: dibr.fill_frames(at / "c.y4m", at / "h.npy").save(out, overwrite=True),
        "repair {}/c.y4m {}/s.npy": lambda at: dibr.repair(at / "c.y4m", at / "s.npy").save(depth_out, overwrite=True),
        "score {}/c.y4m {}/c.y4m": lambda at: dibr.score(at / "c.y4m", at / "c.y4m").save(),
        "compare {} --to b --filler background --filler hhf": lambda at: dibr.compare(
            dibr.render(at, target="b"), ["background", "hhf"]
        ),
        "inspect {}": dibr.inspect,
    }
    for words, call in calls.items():
        name = words.split()[0]
        ending = (
            []
            if name in ("score", "compare", "inspect")
            else ["-o", depth_out if name == "repair" else out, "--overwrite"]
        )
        yield f"`{name}`, in Python", lambda size, call=call: partial(call, folder(size)), FRAMES
        yield (
            f"`{name}`, as a command",
            lambda size, words=words, ending=ending: partial(
                run_dibr, *(word.format(folder(size)) for word in words.split()), *ending
            ),
            FRAMES,
        )


def fillers(_: Path) -> Iterator[Row]:
    def pair(filler: str, kind: str, size: Size) -> Callable[[], object]:
        return partial(dibr.stereo_pair, *content(kind, size), filler=filler)

    def holed(filler: str, color: bool, size: Size) -> Callable[[], object]:
        (rgb, depth), mask = content("fences", size), holes(size, 0.4)
        if color:
            return partial(dibr.fill, rgb, mask, inverse_depth=depth, filler=filler)
        return partial(dibr.repair_depth, rgb, depth * ~mask, filler=filler)

    for spec, _origin in installed().fillers:
        color = "color" in spec.fills or spec.final
        for kind in ("noise", "fences") if color else ():
            yield f"`{spec.name}`, a pair of {kind}", partial(pair, spec.name, kind), 1
        yield f"`{spec.name}`, 40% holes", partial(holed, spec.name, color), 1


def layouts(_: Path) -> Iterator[Row]:
    def packing(arrangement: Arrangement, size: Size) -> Callable[[], object]:
        picture = dibr.Picture.from_rgb(content("noise", size)[0]).reduced(arrangement.view_size(size))
        return partial(arrangement.picture, [picture] * len(arrangement.eyes))

    for layout in get_args(Layout):
        if layout not in ("left", "right"):  # These pack nothing.
            yield f"`{layout}`", partial(packing, Arrangement.of(layout)), 1


def files(tmp: Path) -> Iterator[Row]:
    def path(name: str, size: Size) -> Path:
        return tmp / "{}x{}_{}".format(*size, name)

    def reading(name: str, size: Size) -> Callable[[], object]:
        return lambda: [each.color().size for each in open_clip(path(name, size)).read(range(FRAMES))]

    names = {"a.y4m": None, "a.yuv": None, "%d.png": None, "%d.jpg": None, "%d.tif": None}
    for name, codec in (names | {f"{codec}.mkv": codec for codec in ("h264", "hevc", "prores", "ffv1")}).items():
        label = codec or Path(name).suffix
        yield (
            f"Writing `{label}`",
            lambda size, name=name, codec=codec: partial(write, path(name, size), size, codec),
            FRAMES,
        )
        yield f"Reading `{label}`", partial(reading, name), FRAMES


def timed(row: Row) -> list[str]:
    label, make, frames = row
    make(SIZES[0])()  # It may compile.
    seconds: list[float] = []
    for size, before in zip(SIZES, [SIZES[0], *SIZES], strict=False):
        expected = seconds[-1] * size[0] * size[1] / (before[0] * before[1]) if seconds else 0
        if expected > PATIENCE and not label.endswith("command"):  # Most of a small one is start-up.
            break
        seconds += best_seconds(make(size), rounds=1 if expected > 2 else 3)
    cells = [f"{1000 * each / frames:.{1 if each / frames < 0.1 else 0}f}" for each in seconds]
    return [label, *cells, *[""] * (3 - len(cells)), f"{seconds[2] / seconds[1] / 4:.2f}" if seconds[2:] else ""]


if __name__ == "__main__":
    for table in commands, fillers, layouts, files:
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as name:
                header = [f"{table.__name__.title()}, ms a frame", "320x240", "1080p", "4K", "4K / 1080p, a pixel"]
                print_table(header, map(timed, table(Path(name))))
