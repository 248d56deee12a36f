"""The experiments of the depth-dictionary paper: its Table 2, its crops (Fig. 5) and its patch sweep (Fig. 6).

    python bench/dictionary.py MSR3DVideo-Ballet MSR3DVideo-Breakdancers -o results

A folder is a scene, or holds several whose scores are averaged. The target is cam4 from cam3 and cam5 where a scene has
those, view3 from view1 in Middlebury, and otherwise the second camera with pictures from the first.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

import dibr_engine as dibr
from common import print_table, side_by_side
from dibr_engine.io.reading import first_frame, open_clip

PUBLISHED = "overlap=0,keep_brightness=false"
METHODS = {
    "FMM": "fmm",
    "Sparse, published": f"sparse-dictionary:{PUBLISHED}",
    "HHF": "hhf",
    "Depth, published": f"depth-dictionary:{PUBLISHED},sources=false",
    "Sparse, default": "sparse-dictionary",
    "Depth, default": "depth-dictionary",
}
PATCHES = (3, 7, 9, 13, 17, 23, 31, 43)
CROP = 160


def scenes_in(folder: Path) -> list[Path]:
    return sorted(view.parent for view in folder.glob("*/view1.png")) or [folder]


def results_of(folder: Path, filler: str, options: argparse.Namespace) -> Iterator[tuple[dibr.Result, Path]]:
    """The scored results of every scene in `folder`, each with the true pictures."""
    for path in scenes_in(folder):
        scene = dibr.open_scene(path, near=options.near, far=options.far)
        real = [name for name, files in scene.footage.items() if files.color]
        usual = [(["cam3", "cam5"], "cam4"), (["view1"], "view3"), (real[:1], real[1])]
        sources, target = next(pair for pair in usual if {*pair[0], pair[1]} <= set(real))
        truth = scene.footage[target].color.path
        frames = slice(open_clip(truth).count(options.frames))
        job = dibr.render(scene, options.sources or sources, target, filler=filler, warp=options.warp, frames=frames)
        yield from ((result, truth) for result in job)


def mean_scores(folder: Path, filler: str, options: argparse.Namespace) -> tuple[float, float, float]:
    rows = [result.metrics for result, _ in results_of(folder, filler, options)]
    return tuple(np.mean([row[key] for row in rows if row[key]]) for key in ("psnr_y", "ssim", "psnr_holes"))


def table_2(options: argparse.Namespace) -> Iterator[list[str]]:
    for label, filler in METHODS.items():
        scores = (mean_scores(folder, filler, options) for folder in options.folders)
        yield [label, *("{:.2f} / {:.4f} / {:.2f}".format(*each) for each in scores)]


def figure_5(folder: Path, options: argparse.Namespace) -> None:
    """The first frame, around the place with the most holes away from the border."""
    results, truths = zip(*(next(results_of(folder, name, options)) for name in METHODS.values()), strict=True)
    holes = results[0].holes
    density = cv2.blur(holes.astype(np.float32), (CROP // 2,) * 2)[CROP:-CROP, CROP:-CROP]
    top, left = np.add(np.unravel_index(density.argmax(), density.shape), CROP // 2) if density.size else (0, 0)
    pictures = {"Holes": np.where(holes[..., None], np.uint8([0, 255, 255]), results[0].rgb)}
    pictures |= {label: result.rgb for label, result in zip(METHODS, results, strict=True)}
    pictures["Truth"] = first_frame(open_clip(truths[0])).color().rgb
    crops = {label: rgb[top : top + CROP, left : left + CROP] for label, rgb in pictures.items()}
    side_by_side(options.output / f"{folder.resolve().name}.png", [crops], zoom=2)


def figure_6(option: str, options: argparse.Namespace) -> Iterator[Sequence[str]]:
    for folder in options.folders:
        scores = (mean_scores(folder, f"depth-dictionary:{option}={size}", options) for size in ("auto", *PATCHES))
        yield [folder.resolve().name, *(f"{each[2]:.2f}" for each in scores)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("-o", "--output", type=Path, default=Path("results"), help="the folder for the crops")
    parser.add_argument("--frames", type=int, default=4, help="how many of each scene (4)")
    parser.add_argument("--from", dest="sources", help="other source cameras")
    parser.add_argument("--warp", default="full", choices=("full", "plain"))
    parser.add_argument("--near", type=float)
    parser.add_argument("--far", type=float)
    arguments = parser.parse_args()
    print_table(["Y-PSNR / SSIM / in holes", *(path.resolve().name for path in arguments.folders)], table_2(arguments))
    for each in arguments.folders:
        figure_5(each, arguments)
    for name in ("patch", "depth_patch"):
        print_table([f"dB in holes at `{name}`", "auto", *map(str, PATCHES)], figure_6(name, arguments))
