"""Large and many sources: time for each source that is used, and the memory of a 4096x2048 view.

python bench/rigs.py
"""

import json
import tempfile
from pathlib import Path

import cv2
import numpy as np

import dibr_engine as dibr
from common import best_seconds, peak_megabytes, print_table

LENSES = {"Equirectangular": {}, "Perspective": {"Focal": [3000, 3000], "Principle_point": [2048, 1024]}}


def write_rig(folder: Path, projection: str, size: tuple[int, int], sources: int, frames: int) -> Path:
    """In MIV's files: a ring of cameras before blobs of depth. They all have one picture, so it shows only the cost."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    luma, relief = (
        cv2.resize(rng.random(shape), size, interpolation=cv2.INTER_CUBIC) for shape in ((256, 512), (12, 24))
    )
    chroma = np.full((size[1] // 2, size[0]), 512)
    videos = {"texture": (64 + 800 * luma.clip(0, 1), 10), "depth": (8000 + 8000 * relief + 20000 * (relief > 0.7), 16)}
    for kind, (plane, _) in videos.items():
        (folder / kind).write_bytes(np.vstack([plane, chroma]).astype("<u2").tobytes() * frames)
    scale, cameras = size[0] / 4096, []
    for n in range(sources + 1):
        place = 0.06 * np.exp(2j * np.pi * n / sources) * (n < sources)
        lens = {key: [value * scale for value in pair] for key, pair in LENSES[projection].items()}
        camera = {"Name": f"v{n}", "Position": [0, place.real, place.imag], "Rotation": [n, 0, 0], "Resolution": size}
        cameras.append(camera | lens | {"Projection": projection, "Depth_range": [0.8, 1000]})
        for kind, (_, bits) in videos.items() if n < sources else ():
            (folder / "v{}_{}_{}x{}_yuv420p{}le.yuv".format(n, kind, *size, bits)).symlink_to(kind)
    (folder / "rig.json").write_text(json.dumps({"cameras": cameras}))
    return folder / "rig.json"


def time_row(folder: Path, projection: str) -> list[object]:
    rig, counts, frames = write_rig(folder / projection, projection, (2048, 1024), 16, 6), (2, 4, 8, 16), 6

    def run(count: int) -> None:
        job = dibr.render(rig, [f"v{n}" for n in range(0, 16, 16 // count)], "v16", filler="background")
        job.save(folder / "out.yuv", overwrite=True)

    seconds = best_seconds(*(lambda count=count: run(count) for count in counts))
    return [projection, *(f"{1000 * each / frames / count:.0f}" for each, count in zip(seconds, counts, strict=True))]


def memory_row(folder: Path, projection: str) -> list[object]:
    rig = write_rig(folder / f"large-{projection}", projection, (4096, 2048), 4, 30)
    words = "render", rig, "--from", "v0,v1,v2,v3", "--to", "v4", "-o", folder / "out.yuv", "--overwrite"
    return [projection, *(f"{peak_megabytes(*words, '--frames', f':{frames}'):.0f}" for frames in (3, 30))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        header = ["2048x1024, ms for each source", "Of 2", "Of 4", "Of 8", "Of 16"]
        print_table(header, (time_row(Path(name), projection) for projection in LENSES))
        header = ["4096x2048 from four sources", "Peak in 3 frames, MB", "In 30, MB"]
        print_table(header, (memory_row(Path(name), projection) for projection in LENSES))
