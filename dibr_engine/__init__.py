"""View synthesis for video plus depth. Names are imported on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dibr_engine.arrays import Array, Depth, Mask, Planes, Real
    from dibr_engine.camera import Camera
    from dibr_engine.color import ColorSpace
    from dibr_engine.compiled import helper, kernel, reduction
    from dibr_engine.contract import Context, Filler, FillerOptions, FillerSpec, hookimpl
    from dibr_engine.errors import DibrError, FillerError, about
    from dibr_engine.io.scenes import open_scene
    from dibr_engine.jobs.calibration import check_calibration
    from dibr_engine.jobs.compare import compare
    from dibr_engine.jobs.fill import fill_frames
    from dibr_engine.jobs.inspect import inspect
    from dibr_engine.jobs.parallax import parallax
    from dibr_engine.jobs.render import render
    from dibr_engine.jobs.repair import repair
    from dibr_engine.jobs.result import RepairResult, Result, StereoResult
    from dibr_engine.jobs.score import score
    from dibr_engine.jobs.stereo import stereo
    from dibr_engine.jobs.stills import fill, repair_depth, score_picture, stereo_pair
    from dibr_engine.jobs.survey import draw_rig, scene_data, write_scene
    from dibr_engine.lens import Lens
    from dibr_engine.reports.ranking import Comparison
    from dibr_engine.threads import Share, Workers
    from dibr_engine.view import Frame, Picture, View
    from dibr_engine.warp.behind import look_behind
    from dibr_engine.warp.sampling import cubic_weights

_MODULES = {
    "arrays": ("Array", "Depth", "Mask", "Planes", "Real"),
    "camera": ("Camera",),
    "color": ("ColorSpace",),
    "compiled": ("helper", "kernel", "reduction"),
    "contract": ("Context", "Filler", "FillerOptions", "FillerSpec", "hookimpl"),
    "errors": ("DibrError", "FillerError", "about"),
    "io.scenes": ("open_scene",),
    "jobs.calibration": ("check_calibration",),
    "jobs.parallax": ("parallax",),
    "jobs.survey": ("draw_rig", "scene_data", "write_scene"),
    "jobs.compare": ("compare",),
    "reports.ranking": ("Comparison",),
    "jobs.fill": ("fill_frames",),
    "jobs.inspect": ("inspect",),
    "jobs.render": ("render",),
    "jobs.result": ("RepairResult", "Result", "StereoResult"),
    "jobs.repair": ("repair",),
    "jobs.score": ("score",),
    "jobs.stereo": ("stereo",),
    "jobs.stills": ("fill", "repair_depth", "score_picture", "stereo_pair"),
    "lens": ("Lens",),
    "threads": ("Share", "Workers"),
    "view": ("Frame", "Picture", "View"),
    "warp.behind": ("look_behind",),
    "warp.sampling": ("cubic_weights",),
}

__all__ = [
    "Array",
    "Camera",
    "ColorSpace",
    "Comparison",
    "Context",
    "Depth",
    "DibrError",
    "Filler",
    "FillerError",
    "FillerOptions",
    "FillerSpec",
    "Frame",
    "Lens",
    "Mask",
    "Picture",
    "Planes",
    "Real",
    "RepairResult",
    "Result",
    "Share",
    "StereoResult",
    "View",
    "Workers",
    "about",
    "check_calibration",
    "compare",
    "cubic_weights",
    "draw_rig",
    "fill",
    "fill_frames",
    "helper",
    "hookimpl",
    "inspect",
    "kernel",
    "look_behind",
    "open_scene",
    "parallax",
    "reduction",
    "render",
    "repair",
    "repair_depth",
    "scene_data",
    "score",
    "score_picture",
    "stereo",
    "stereo_pair",
    "write_scene",
]


def __getattr__(name: str) -> Any:
    if name == "testing":
        return import_module(f"{__name__}.testing")
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
