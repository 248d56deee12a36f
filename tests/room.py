"""A ball in a round room, for cameras that look all around."""

import cv2
import numpy as np

from dibr_engine import Camera

BALL, BALL_RADIUS, ROOM_RADIUS = np.array([0.3, 0.1, 1.6]), 0.4, 4


def panorama(size, center, turn=(0, 0, 0), **angles):
    rotation = cv2.Rodrigues(np.array(turn, float))[0]
    return Camera.equirectangular(np.column_stack([rotation, -rotation @ center]), size, **angles)


def trace(origin, rays, ball=True):
    """The colour and the inverse depth along (H, W, 3) rays, in units of their lengths."""

    def hits(center, radius):
        a, b = np.square(rays).sum(axis=2), rays @ (origin - center)
        root = b**2 - a * (np.square(origin - center).sum() - radius**2)
        return [np.where(root > 0, (-b + sign * np.sqrt(np.abs(root))) / a, -1) for sign in (-1, 1)]

    front, wall = hits(BALL, BALL_RADIUS)[0], hits(np.zeros(3), ROOM_RADIUS)[1]
    on_ball = (front > 0) & ball
    depth = np.where(on_ball, front, wall)
    points = origin + rays * depth[..., None]
    pattern = np.sin(points @ [[2.1, -1.3, 0.9], [1.2, 2.2, -1.9], [0.8, 1.1, 2.3]] * (1 + 2 * on_ball[..., None]))
    return np.rint(120 + 60 * pattern + 30 * on_ball[..., None]).astype(np.uint8), (1 / depth).astype(np.float32)


def photograph(camera, ball=True):
    rays = camera.unproject(np.dstack(np.meshgrid(*map(range, camera.size))), 1) - camera.center
    return trace(camera.center, rays, ball)
