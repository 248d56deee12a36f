"""The temporal filler beside `background`: quality in holes, flicker, time and memory.

    python bench/temporal.py DATA

Filmed video has no second camera. There a disc is drawn over it, and the truth is the view without the disc.
"""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

import dibr_engine as dibr
from common import best_seconds, peak_megabytes, print_table, resized_clip, run_dibr
from dibr_engine.io.reading import open_clip
from dibr_engine.quality.metrics import psnr

FILLERS = ("background", "temporal")
FRAMES, PARALLAX, DISC = 48, 16, 40  # The filmed depth spans PARALLAX pixels, and the disc lies at DISC.
FILMS = [((320, 240), 600), ((1920, 1080), 120), ((3840, 2160), 60)]
SHORT = 2  # The frames of a run that is subtracted, to leave out start-up.
Truth = tuple[np.ndarray, np.ndarray | bool]  # Luma, and where it counts.


def row(label: str, results: Callable[[str], Iterable[dibr.Result]], truths: Sequence[Truth]) -> list[str]:
    cells = []
    for filler in FILLERS:
        pairs = zip(results(filler), truths, strict=False)
        errors, masks = zip(
            *((result.view.luma - luma, result.holes & real) for result, (luma, real) in pairs), strict=True
        )
        holes = np.mean([psnr(error[mask], 255) for error, mask in zip(errors, masks, strict=True) if mask.any()])
        flicker = np.concatenate(
            [np.abs(b - a)[mask] for a, b, mask in zip(errors, errors[1:], masks[1:], strict=False)]
        )
        cells.append(f"{np.mean([psnr(error, 255) for error in errors]):.2f} / {holes:.2f} / {flicker.mean():.1f}")
    return [label, *cells]


def frames_of(path: Path) -> Iterator:
    clip = open_clip(path)
    return clip.read(range(clip.count(FRAMES)))


def right_eyes(color: Path, depth: Path, filler: str) -> Iterator[dibr.Result]:
    job = dibr.stereo(color, depth, disparity_scale=256, invalid=0, keep="left", layout="right", filler=filler)
    return (result.eyes["right"] for result in job)


def filmed_row(label: str, color: Path, depth: Path, metric: bool, tmp: Path) -> list[str]:
    values = np.array([frame.gray().values for frame in frames_of(depth)], np.float32)
    values = np.divide(1, values, out=values, where=values > 0) if metric else values + 1
    values *= 256 * PARALLAX / values.max()
    folders = [Path(tempfile.mkdtemp(dir=tmp)) for _ in range(4)]
    for i, (frame, plain) in enumerate(zip(frames_of(color), values.astype(np.uint16), strict=False)):
        bgr, (height, width) = frame.color().rgb[..., ::-1].copy(), plain.shape
        disc = (width // 4 + i * width // 100, height // 2), height // 4
        covered = cv2.circle(bgr.copy(), *disc, (40, 40, 200), -1), cv2.circle(plain.copy(), *disc, 256 * DISC, -1)
        for folder, picture in zip(folders, (bgr, plain, *covered), strict=True):
            cv2.imwrite(str(folder / f"{i}.png"), picture)
    truths = [(result.view.luma, ~result.holes) for result in right_eyes(*folders[:2], "background")]
    cells = row(label, lambda filler: right_eyes(*folders[2:], filler), truths)
    return [label, *("-" + cell[cell.index(" /") :] for cell in cells[1:])]


def quality(data: Path, tmp: Path) -> Iterator[list[str]]:
    rig, dolly, tum = dibr.open_scene(data / "stage-rig"), data / "stage-dolly", data / "tum-fr1-rpy"
    truths = [(frame.color().luma, True) for frame in frames_of(rig.footage["cam4"].color.path)]
    for sources in ("cam5", "cam3,cam5"):
        yield row(f"stage-rig, from {sources}", lambda f, s=sources: dibr.render(rig, s, "cam4", filler=f), truths)
    truths = [(frame.color().luma, True) for frame in frames_of(dolly / "right.mp4")]
    yield row("stage-dolly", lambda filler: right_eyes(dolly / "left.mp4", dolly / "disparity.mkv", filler), truths)
    yield filmed_row("robot", data / "clips/robot-color.mp4", data / "clips/robot-depth.mp4", False, tmp)
    yield filmed_row("tum-fr1-rpy, hand-held", tum / "rgb", tum / "depth", True, tmp)


def speed_row(data: Path, tmp: Path, size: tuple[int, int], count: int) -> list[str]:
    clips = [resized_clip(data / f"clips/robot-{n}.mp4", tmp / f"{n}.y4m", size, count) for n in ("color", "depth")]
    words = ("stereo", *clips, "--strength", 2.5, "-o", "-")
    jobs = [(*words, "--filler", filler, "--frames", f":{n}") for filler in FILLERS for n in (SHORT, count)]
    seconds = np.reshape(best_seconds(*(lambda job=job: run_dibr(*job) for job in jobs), rounds=2), (2, 2))
    times = np.diff(seconds)[:, 0] / (count - SHORT)
    return ["{}x{}".format(*size), *(f"{1000 * each:.1f}" for each in times), f"{times[1] / times[0]:.1f}x"]


def memory(data: Path, tmp: Path) -> Iterator[list[object]]:
    clips = [
        resized_clip(data / f"clips/robot-{n}.mp4", tmp / f"{n}.mp4", (1920, 1080), 600) for n in ("color", "depth")
    ]
    words = ("stereo", *clips, "--filler", "temporal", "-o", tmp / "out.mkv", "--overwrite")
    yield from ([count, f"{peak_megabytes(*words, '--frames', f':{count}'):.0f}"] for count in (60, 600))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        arguments = Path(sys.argv[1]), Path(folder)
        print_table(["Y-PSNR / in holes / flicker", *FILLERS], quality(*arguments))
        header = ["Stereo pair", *(f"{filler}, ms" for filler in FILLERS), "Ratio"]
        print_table(header, (speed_row(*arguments, *film) for film in FILMS))
        print_table(["Frames of 1080p to H.264", "Peak, MB"], memory(*arguments))
