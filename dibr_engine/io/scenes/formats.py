"""Which reader a folder or a file belongs to."""

from pathlib import Path

from dibr_engine.errors import DibrError, about
from dibr_engine.io.scenes import colmap, middlebury, mpeg_cameras, msr, nerf, opencv, rvs, scene_flow, tum, vsrs
from dibr_engine.io.scenes.documents import children, read_json, text_of
from dibr_engine.io.scenes.pose_trace import PoseTrace
from dibr_engine.io.scenes.scene import Scene, Size

ENDINGS = (".toml", ".json", ".cfg", ".txt", ".csv", ".bin", *opencv.ENDINGS)
_KNOWN = "scene.toml, MSR, Middlebury, TUM, VSRS, RVS, MIV, COLMAP, OpenCV or transforms.json"


class NotAScene(DibrError):
    """Such as a video, or a folder of pictures."""


def read_foreign(
    path: Path, size: Size | None, near: float | None = None, far: float | None = None, scale: float | None = None
) -> Scene:
    """`size` is for the files that state none. `near` and `far` are for MSR's, and `scale` for Middlebury's."""
    if not path.exists():
        raise DibrError(f"{path}: no such file or folder")
    if path.is_dir():
        files = children(path)
        if tum.recognizes(path):
            return tum.read(path)
        if middlebury.recognizes(path):
            return middlebury.read(path, scale)
        named = files.get("calib.txt") or files.get("transforms.json")
        path = msr.find(path) or named or colmap.find(path) or opencv.find(path) or path
    name, ending = path.name.lower(), path.suffix.lower()
    if path.is_dir() or ending not in ENDINGS:
        raise NotAScene(f"{path}: not a scene; expected the files of {_KNOWN}")
    if msr.recognizes(path):
        return msr.read(path, size, near, far)
    if name in tum.LISTS:
        return tum.read(path.parent)
    if ending == ".bin" or (name in ("cameras.txt", "images.txt") and not _is_vsrs(path)):
        return colmap.read(path)
    if ending in opencv.ENDINGS:
        return opencv.read(path, size)
    if ending == ".csv":
        return PoseTrace.read(path).scene()
    return _json(path, size) if ending == ".json" else _text(path, size)


def _is_vsrs(path: Path) -> bool:
    try:
        return bool(vsrs.read_cameras(path, None))
    except DibrError:
        return False


def _json(path: Path, size: Size | None) -> Scene:
    with about(path):
        document = read_json(path)
    if "frames" in document and "cameras" not in document:
        return nerf.read(path, document, size)
    return rvs.read(path, document) if "inputcameraparameterfile" in document else mpeg_cameras.read(path, document)


def _text(path: Path, size: Size | None) -> Scene:
    with about(path):
        text = text_of(path)
    if vsrs.is_configuration(text):
        return vsrs.read(path)
    if middlebury.is_calibration(text):
        return middlebury.read_pair(path)
    return scene_flow.read(path) if scene_flow.recognizes(text) else vsrs.read_cameras(path, size)
