"""The stage, filmed by the cameras of demo.toml."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from dibr_engine import DibrError, open_scene
from dibr_sequences.stage import photograph

SCENE_FILE = Path(__file__).with_name("demo.toml")
FRAMES = 30
DISPARITY_SCALE = 256  # A depth value over this is the disparity to the next camera.
_DEPTH_SCALE = 25600  # As in demo.toml.


def write_scene(folder: Path, *, frames: int = FRAMES, overwrite: bool = False) -> None:
    """Write a scene.toml with colour and depth for each of its cameras."""
    if folder.exists() and not overwrite:
        raise DibrError(f"{folder}: exists already; --overwrite replaces the demo's files in it")
    cameras = open_scene(SCENE_FILE).cameras
    for name in cameras:
        (folder / name).mkdir(parents=True, exist_ok=True)

    def write_view(name: str, frame: int) -> None:
        rgb, inverse_depth = photograph(cameras[name], frame / FRAMES)
        for kind, image in (
            ("color", rgb[..., ::-1]),
            ("depth", np.rint(inverse_depth * _DEPTH_SCALE).astype(np.uint16)),
        ):
            (folder / name / f"{kind}-{frame:03}.png").write_bytes(cv2.imencode(".png", image)[1].tobytes())

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda view: write_view(*view), product(cameras, range(frames))))
    shutil.copyfile(SCENE_FILE, folder / "scene.toml")
