"""A ray-cast stage: three striped balls that circle and bounce on a tiled floor, before a painted wall.

It gives the true picture and depth for any camera near the origin that looks along +z. Lengths are in metres.
"""

import math

import numpy as np

from dibr_engine import Array, Camera, helper, kernel

FLOOR_Y, WALL_Z = 0.9, 8.0
_BALL_COLORS = np.array([(225, 70, 55), (245, 185, 50), (50, 130, 215)], float)
Color = tuple[float, float, float]


def photograph(camera: Camera, phase: float) -> tuple[Array, Array]:
    """(H, W, 3) uint8 RGB and (H, W) inverse depth. The motion repeats as `phase` goes from 0 to 1."""
    angles = 2 * np.pi * (phase + np.arange(3)) / 3
    radii = np.array([0.46, 0.38, 0.3])
    bounce = (0.1, 0.5, 0.9) * np.abs(np.sin(np.pi * (phase + np.arange(3) / 3)))
    balls = np.column_stack([1.2 * np.sin(angles + 0.5), FLOOR_Y - radii - bounce, 4.6 + np.cos(angles + 0.5), radii])
    rays = np.linalg.inv(camera.intrinsics @ camera.cam_from_world[:, :3])
    rgb, inverse_depth = np.empty((*camera.size[::-1], 3), np.uint8), np.empty(camera.size[::-1])
    _expose(camera.center, rays, balls, rgb, inverse_depth)
    return rgb, inverse_depth


@helper
def _soft_sign(value: float) -> float:
    """From 0 to 1 as `value` passes zero, gently enough not to alias."""
    return min(max(0.5 + 4 * value, 0.0), 1.0)


@helper
def _wall(x: float, y: float) -> Color:
    hills = 0.35 * math.sin(1.3 * x) + 0.12 * math.sin(4.1 * x + 1)
    land, far_land = _soft_sign(8 * (y - hills + 0.1)), _soft_sign(8 * (y + 0.7 * hills + 0.8))
    rows = 14 * math.sin(22 * y + 9 * hills)
    red, green, blue = 205 + 26 * y, 222 + 14 * y, 238.0
    red, green, blue = red + far_land * (125 - red), green + far_land * (155 - green), blue + far_land * (175 - blue)
    return red + land * (80 + rows - red), green + land * (140 + rows - green), blue + land * (90 - blue)


@helper
def _floor(x: float, z: float, balls: Array) -> Color:
    light = 0.72 + 0.28 * _soft_sign(math.sin(5 * x) * math.sin(5 * z) * 2 / z)
    for i in range(len(balls)):
        light *= 1 - 0.5 / (1 + (((x - balls[i, 0]) ** 2 + (z - balls[i, 2]) ** 2) / balls[i, 3] ** 2) ** 2)
    return 222 * light, 200 * light, 170 * light


@helper
def _ball(i: int, nx: float, ny: float, nz: float) -> Color:
    light, stripe = 0.68 - 0.15 * nx - 0.22 * ny - 0.17 * nz, 0.8 * _soft_sign(math.sin(9 * (ny + 0.4 * nx)) - 0.55)
    red, green, blue = _BALL_COLORS[i, 0], _BALL_COLORS[i, 1], _BALL_COLORS[i, 2]
    return (
        light * (red + stripe * (250 - red)),
        light * (green + stripe * (250 - green)),
        light * (blue + stripe * (250 - blue)),
    )


@helper
def _trace(origin: Array, rays: Array, u: float, v: float, balls: Array) -> tuple[Color, float]:
    """The colour seen through a point of the picture, and its distance along the camera's axis."""
    ox, oy, oz = origin[0], origin[1], origin[2]
    dx, dy = rays[0, 0] * u + rays[0, 1] * v + rays[0, 2], rays[1, 0] * u + rays[1, 1] * v + rays[1, 2]
    dz = rays[2, 0] * u + rays[2, 1] * v + rays[2, 2]
    to_wall = (WALL_Z - oz) / dz
    t, hit = min(to_wall, (FLOOR_Y - oy) / dy) if dy > 0 else to_wall, -1
    for i in range(len(balls)):
        cx, cy, cz = balls[i, 0] - ox, balls[i, 1] - oy, balls[i, 2] - oz
        length, along = dx * dx + dy * dy + dz * dz, dx * cx + dy * cy + dz * cz
        inside = along * along - length * (cx * cx + cy * cy + cz * cz - balls[i, 3] ** 2)
        if inside > 0 and 0 < (along - math.sqrt(inside)) / length < t:
            t, hit = (along - math.sqrt(inside)) / length, i
    x, y, z = ox + t * dx, oy + t * dy, oz + t * dz
    if hit >= 0:
        radius = balls[hit, 3]
        return _ball(hit, (x - balls[hit, 0]) / radius, (y - balls[hit, 1]) / radius, (z - balls[hit, 2]) / radius), t
    return _floor(x, z, balls) if t < to_wall else _wall(x, y), t


@kernel
def _expose(origin: Array, rays: Array, balls: Array, rgb: Array, inverse_depth: Array) -> None:
    """Colour is the mean of four rays, so that edges are mixed as a lens mixes them. Depth is the central ray's."""
    for y in range(rgb.shape[0]):
        for x in range(rgb.shape[1]):
            red = green = blue = 0.0
            for du, dv, weight in (
                (-0.4, -0.1, 0.25),
                (0.1, -0.4, 0.25),
                (0.4, 0.1, 0.25),
                (-0.1, 0.4, 0.25),
                (0.0, 0.0, 0.0),
            ):
                color, distance = _trace(origin, rays, x + du, y + dv, balls)
                red, green, blue = red + weight * color[0], green + weight * color[1], blue + weight * color[2]
            rgb[y, x, 0], rgb[y, x, 1], rgb[y, x, 2] = round(red), round(green), round(blue)
            inverse_depth[y, x] = 1 / distance
