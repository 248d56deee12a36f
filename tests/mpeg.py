"""Rigs written as MPEG's tools want them, with formulas that share nothing with the readers."""

import json
import math
from dataclasses import dataclass

import numpy as np


@dataclass
class Shot:
    """A camera with x right, y down and z forward. `z` is along its axis."""

    k: np.ndarray
    r: np.ndarray
    center: np.ndarray
    rgb: np.ndarray
    z: np.ndarray

    @property
    def world_z(self):
        y, x = np.indices(self.z.shape)
        rays = np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(self.k @ self.r).T
        return self.center[2] + rays[..., 2] * self.z


def planes(rgb, bits=8):
    """Limited-range BT.601, at 4:2:0."""
    weights = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]
    y, *chroma = (rgb / 255 @ np.transpose(weights) + (16, 128, 128)).transpose(2, 0, 1) * 2 ** (bits - 8)
    return [np.rint(y), *(np.rint(each.reshape(len(y) // 2, 2, -1, 2).mean((1, 3))) for each in chroma)]


def write_yuv(path, frames, bits=8):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(plane.astype("u1" if bits == 8 else "<u2").tobytes() for f in frames for plane in f))
    return path


def depth_planes(z, near, far, bits=8, chroma=True):
    codes = np.rint((2**bits - 1) * (1 / z - 1 / far) / (1 / near - 1 / far)).clip(0, 2**bits - 1)
    return [codes, *[np.full_like(codes[::2, ::2], 2 ** (bits - 1))] * 2 * chroma]


def read_luma(path, size, bits=8):
    frames = np.fromfile(path, "u1" if bits == 8 else "<u2").reshape(-1, size[1] * 3 // 2, size[0])
    return frames[:, : size[1]].astype(float)


def luma_psnr(a, b, bits=8):
    return 10 * math.log10((2**bits - 1) ** 2 / max(np.mean((a - b) ** 2), 1e-9))


def vsrs_cameras(shots):
    def record(name, shot):
        rows = [*shot.k, [0], [0], *np.column_stack([shot.r, shot.center])]
        return "\n".join([name, *(" ".join(f"{value:.12f}" for value in row) for row in rows), ""])

    return "\n".join(record(f"param_{n}", shot) for n, shot in enumerate(shots))


def write_vsrs(folder, shots, near, far, depth_type=0, frames=1, bits=8, chroma=True):
    """The first and the last of three shots are the sources."""
    height, width = shots[0].z.shape
    (folder / "cameras").mkdir(parents=True)
    (folder / "cameras/rig.txt").write_text(vsrs_cameras(shots))
    settings = {"DepthType": depth_type, "SourceWidth": width, "SourceHeight": height, "StartFrame": 0}
    settings |= {"TotalNumberOfFrames": frames, "CameraParameterFile": r"cameras\\rig.txt", "Precision": 4}
    settings |= {"VirtualCameraName": "param_1", "OutputVirtualViewImageName": "virtual.yuv", "ViewBlending": 0}
    for side, n in ("Left", 0), ("Right", 2):
        write_yuv(folder / f"view{n}.yuv", [planes(np.roll(shots[n].rgb, 2 * i, 0)) for i in range(frames)])
        depth = depth_planes(shots[n].world_z if depth_type else shots[n].z, near, far, bits, chroma)
        write_yuv(folder / f"maps/depth{n}.yuv", [depth] * frames, bits)
        settings |= {f"{side}CameraName": f"param_{n}", f"{side}ViewImageName": rf"I:\FTV Sequences\Rig\View{n}.YUV"}
        settings |= {f"{side}DepthMapName": f"/home/lab/rig/maps/depth{n}.yuv"}
        settings |= {f"{side}NearestDepthValue": near, f"{side}FarthestDepthValue": far}
    (folder / "rig.cfg").write_text("".join(f"{key:30} {value}   # A remark\n" for key, value in settings.items()))
    return folder / "rig.cfg"


def rvs_camera(name, shot, near, far):
    """The world's x, y and z become MPEG's -y, -z and x."""
    (fx, _, cx), (_, fy, cy), _ = shot.k
    right, down, forward = (np.array([z, -x, -y]) for x, y, z in shot.r)
    yaw, pitch, roll = math.atan2(forward[1], forward[0]), -math.asin(forward[2]), math.atan2(-right[2], -down[2])
    return {
        **{"Name": name, "Position": [shot.center[2], -shot.center[0], -shot.center[1]]},
        **{"Rotation": np.degrees([yaw, pitch, roll]).tolist(), "Resolution": shot.z.shape[::-1]},
        **{"Projection": "Perspective", "Focal": [fx, fy], "Principle_point": [cx + 0.5, cy + 0.5]},
        **{"Depth_range": [near, far], "BitDepthColor": 8, "BitDepthDepth": 16, "HasInvalidDepth": False},
        **{"ColorSpace": "YUV420", "DepthColorSpace": "YUV420"},
    }


def write_rvs(folder, shots, near, far, frames=1, **settings):
    (folder / "config").mkdir(parents=True)
    cameras = [rvs_camera(f"v{n}", shot, near, far) for n, shot in enumerate(shots)]
    (folder / "config/rig.json").write_text(json.dumps({"Version": "2.0", "Fps": 15, "cameras": cameras}, indent=1))
    for n in 0, 2:
        write_yuv(folder / f"Texture/v{n}.yuv", [planes(np.roll(shots[n].rgb, 2 * i, 0)) for i in range(frames)])
        write_yuv(folder / f"Depth/v{n}.yuv", [depth_planes(shots[n].z, near, far, 16)] * frames, 16)
    document = {
        **{"InputCameraParameterFile": "config/rig.json", "VirtualCameraParameterFile": "config/rig.json"},
        **{"InputCameraNames": ["v0", "v2"], "VirtualCameraNames": ["v1"], "OutputFiles": ["v1.yuv"]},
        **{"ViewImageNames": ["Texture/v0.yuv", "Texture/v2.yuv"], "DepthMapNames": ["Depth/v0.yuv", "Depth/v2.yuv"]},
        **{"StartFrame": 0, "NumberOfFrames": frames, "Precision": 2.0, "BlendingMethod": "Simple"},
    }
    (folder / "config/job.json").write_text(json.dumps(document | settings, indent=1))
    return folder / "config/job.json"
