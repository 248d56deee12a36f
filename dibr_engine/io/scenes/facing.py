"""Depth that lies behind its cameras, as in several of MPEG's sequences.

A camera and its negative, -[R t], give the same pixels, so VSRS never minded which of the two a file has.
"""

from dataclasses import replace

from dibr_engine.camera import Camera
from dibr_engine.io.scenes.depth_values import DepthValues
from dibr_engine.io.scenes.scene import Scene


def facing_its_depth(scene: Scene) -> Scene:
    if not (scene.sources and all(_is_behind(scene.cameras[n], scene.footage[n].values) for n in scene.sources)):
        return scene
    cameras = {name: replace(each, cam_from_world=-each.cam_from_world) for name, each in scene.cameras.items()}
    footage = {name: replace(each, values=_negated(each.values)) for name, each in scene.footage.items()}
    notes = (*scene.notes, "the depth lies behind the cameras, so they are negated, which moves no pixel")
    return replace(scene, cameras=cameras, footage=footage, notes=notes)


def _is_behind(camera: Camera, values: DepthValues | None) -> bool:
    if not (values and values.near and values.far):
        return False
    if values.axis == "camera":
        return max(values.near, values.far) < 0
    return all((z - camera.center[2]) * camera.cam_from_world[2, 2] < 0 for z in (values.near, values.far))


def _negated(values: DepthValues | None) -> DepthValues | None:
    if values and values.near and values.far and values.axis == "camera":
        return values.model_copy(update={"near": -values.near, "far": -values.far})
    return values
