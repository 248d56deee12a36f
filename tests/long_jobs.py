"""A small film that takes several segments, and ways to stop a job. Other processes import this too."""

import functools
import multiprocessing.forkserver
import os
import resource
import signal
import sys
from pathlib import Path
from unittest import mock

import numpy as np

import dibr_engine as dibr
from ffmpeg import ffmpeg
from support import box_scene, read_report, read_video, texture, write_video

FRAMES, SEGMENT = 18, 4
_FILE_EVENTS = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "shutil.rmtree"}


def pictures(count=FRAMES):
    """A box crosses a wall, and comes nearer."""
    wall, colors, depths = texture(40, 100), [], []
    for i in range(count):
        rgb, depth = (np.roll(each, 2 * i, axis=1) for each in box_scene(30000 + 9000 * (i % 4) + 20 * i, 1000))
        colors.append(np.where(depth[..., None] > 1000, rgb, wall))
        depths.append(depth.astype(np.uint16))
    return colors, depths


def write_film(folder, count=FRAMES):
    """Long-GOP H.264 at a variable rate with sound, and its depth."""
    (colors, depths), stamps = pictures(count), [40 * i + 7 * (i % 3) for i in range(count)]
    mute = write_video(folder / "mute.mkv", colors, codec="libx264", pts=stamps)
    ffmpeg("-i", mute, f"-f lavfi -i sine=d={count / 25} -c:v copy -c:a flac", folder / "color.mkv")
    mute.unlink()
    return folder / "color.mkv", write_video(folder / "depth.mkv", depths, "gray16le", "gray16le", pts=stamps)


def job_of(film, **options):
    return dibr.stereo(*film, **{"strength": 8, "segment_frames": SEGMENT, "depth_kind": "inverse"} | options)


def save(film, folder, **options):
    """To each kind of file: compressed, raw, pictures in another folder, and reports."""
    names = {"holes": folder / "masks/%02d.png", "depth_out": folder / "depth.y4m"}
    return job_of(film).save(folder / "out.mp4", report=[folder / "r.jsonl", folder / "r.html"], **names, **options)


def contents(folder, hidden=True):
    """Of every file there, less what depends on the clock."""
    paths = (path for path in folder.rglob("*") if hidden or ".dibr" not in str(path))
    return {str(path.relative_to(folder)): _content(path) for path in paths}


def _content(path):
    if path.suffix == ".jsonl":
        return [row | {"ms": None} for row in read_report(path)[1]]
    if path.suffix in (".mp4", ".mkv"):
        return [(frame.time, frame.to_ndarray().tobytes()) for frame in read_video(path)]
    return path.read_bytes() if path.suffix in (".png", ".y4m", ".yuv") else None


def pieces(folder):
    return sorted(path.name for path in folder.glob(".dibr-unfinished-*/*/done/*"))


class Stop(BaseException):
    pass


def stop_after(frames):
    def progress(done):
        if done > frames:
            raise Stop

    return progress


@functools.cache
def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["warm_process"])
    with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):
        multiprocessing.forkserver.ensure_running()
    return context


def save_and_die(film, folder, moment, done):
    """SIGKILL comes before the file operation of that number. `done` gets the operations and the frames so far."""

    def audit(event, given):
        if event in _FILE_EVENTS and (str(folder) in str(given[0]) or not Path(str(given[0])).is_absolute()):
            done[0] += 1
            if done[0] == moment:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(audit)
    save(film, folder, progress=lambda frames: done.__setitem__(1, int(frames)))


def save_until_full(film, output, frames):
    """After so many frames, the system lets no file grow."""

    def progress(done):
        if done >= frames:
            resource.setrlimit(resource.RLIMIT_FSIZE, (16, resource.RLIM_INFINITY))

    try:
        job_of(film).save(output, progress=progress)
    except dibr.DibrError as error:
        return [str(error), *error.__notes__]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
