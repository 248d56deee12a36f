"""Small scenes and files for the tests, made without the engine's readers and writers."""

import json
import subprocess
import sys
from fractions import Fraction

import cv2
import numpy as np

from dibr_engine import Camera, Context, Picture, View

COMPILING = "compiling, which only the first run does\n"
RED, BLUE = (200, 30, 30), (20, 60, 180)


def view_of(rgb, inverse_depth, camera=None, holes=None):
    picture = Picture.from_rgb(np.asarray(rgb))
    holes = np.zeros(rgb.shape[:2], bool) if holes is None else holes
    depth = np.broadcast_to(inverse_depth, holes.shape).astype(np.float32, order="C")
    return View(picture.color, picture.space, depth, camera or Camera.frontal(picture.size), holes.copy(), holes.copy())


def context(**fields):
    defaults = {
        "frame": 0,
        "target": "view",
        "sources": (),
        "ahead": (),
        "rng": np.random.default_rng(0),
        "depth_step": 1.0,
    }
    return Context(**defaults | fields)


def pinhole(size, focal=100, center=(0, 0, 0), turn=(0, 0, 0)):
    rotation = cv2.Rodrigues(np.array(turn, float))[0]
    intrinsics = [[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]]
    return Camera(intrinsics, np.column_stack([rotation, -rotation @ center]), size)


def texture(height, width, seed=0):
    """Smooth random RGB."""
    coarse = np.random.default_rng(seed).integers(30, 225, (height // 6 + 2, width // 6 + 2, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def box_scene(near=10, far=2):
    """A red box, rows 10 to 29 and columns 40 to 59, before a blue wall of 40x100."""
    rgb, depth = np.full((40, 100, 3), BLUE, np.uint8), np.full((40, 100), far, np.float32)
    rgb[10:30, 40:60], depth[10:30, 40:60] = RED, near
    return rgb, depth


def red_columns(rgb, row=20):
    columns = np.flatnonzero(rgb[row, :, 0] > rgb[row, :, 2])
    return columns[0], columns[-1]


def luma(rgb):
    return rgb @ np.array([0.299, 0.587, 0.114])


def psnr(test, truth, mask=...):
    return 10 * np.log10(255**2 / max(np.mean((luma(test) - luma(truth))[mask] ** 2), 1e-9))


def read_rgb(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1]


def write_video(path, arrays, source="rgb24", stored="yuv420p", codec="ffv1", rate=25, pts=None, tags=(), options=None):
    """`pts` are in milliseconds, and `tags` are attributes of the codec context."""
    import av  # The tests on arrays run without it.

    frames = [av.VideoFrame.from_ndarray(np.ascontiguousarray(array), format=source) for array in arrays]
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream(codec, rate, width=frames[0].width, height=frames[0].height, pix_fmt=stored)
        for name, value in dict(tags).items():
            setattr(stream.cctx, name, value)
        if pts:
            stream.cctx.time_base = Fraction(1, 1000)
        for i, frame in enumerate(frames):
            if pts:
                frame.pts, frame.time_base = pts[i], Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def read_video(path):
    import av

    with av.open(str(path)) as file:
        return list(file.decode(video=0))


def film(folder, count=5, depth_count=None):
    """A colour video and a 16-bit depth video of a box that moves over a texture."""
    depths = [np.roll(box_scene(60000, 1000)[1], 2 * i, axis=1).astype(np.uint16) for i in range(depth_count or count)]
    color = write_video(folder / "color.mkv", [texture(40, 100, i) for i in range(count)])
    return color, write_video(folder / "depth.mkv", depths, "gray16le", "gray16le")


def run_dibr(*words, **options):
    """Standard error is as it is once the kernels are compiled."""
    command = [sys.executable, "-m", "dibr_engine", *map(str, words)]
    done = subprocess.run(command, capture_output=True, check=False, **options)
    done.stderr = done.stderr.replace(COMPILING if options.get("text") else COMPILING.encode(), done.stderr[:0])
    return done


def write_pictures(folder, arrays):
    """RGB or grey arrays as numbered PNG files. Returns the folder."""
    folder.mkdir(parents=True)
    for i, array in enumerate(arrays):
        cv2.imwrite(str(folder / f"{i:03}.png"), array[..., ::-1] if array.ndim == 3 else array)
    return folder


def read_report(path):
    """The header, the rows and the summary. NaN and Infinity are not JSON."""
    header, *rows, summary = (json.loads(line, parse_constant=_refuse) for line in path.read_text().splitlines())
    return header, rows, summary


def _refuse(text):
    raise ValueError(text)
