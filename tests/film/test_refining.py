"""Small, soft and coarse depth."""

from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.data import stereo_motorcycle

from dibr_engine import Picture, stereo_pair
from dibr_engine.film.enlarge import enlarge
from dibr_engine.film.terraces import smooth_terraces
from support import BLUE, RED, psnr, read_video, texture


def disc():
    inside = np.hypot(*(np.indices((128, 192)) - np.array([[[61]], [[93]]]))) < 37
    return np.where(inside[..., None], RED, BLUE).astype(np.uint8), inside.astype(np.float32)


@pytest.mark.parametrize("method", [cv2.INTER_AREA, cv2.INTER_NEAREST_EXACT])
def test_enlarged_edges_fall_on_the_colour_s(method):
    rgb, depth = disc()
    small = cv2.resize(depth, (48, 32), interpolation=method)
    ours, bilinear = enlarge(small, Picture.from_rgb(rgb), 0.1), cv2.resize(small, (192, 128))
    assert np.sum(np.abs(ours - depth) > 0.2) < np.sum(np.abs(bilinear - depth) > 0.2) / 8


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 30), st.integers(0, 30))
def test_enlarging_invents_no_depth_beyond_the_samples(rows, columns, more_rows, more_columns):
    small = np.random.default_rng(rows).random((rows, columns), np.float32)
    large = enlarge(small, Picture.from_rgb(texture(rows + more_rows, columns + more_columns)), 0.05)
    assert small.min() - 1e-6 <= large.min() and large.max() <= small.max() + 1e-6


@pytest.mark.parametrize(
    "soften",
    [*(partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=s) for s in (1, 2, 3)), lambda d: cv2.pyrDown(cv2.pyrDown(d))],
)
def test_a_soft_edge_stretches_nothing(soften):
    rgb, depth = disc()
    right = stereo_pair(rgb, soften(depth), strength=6.25, convergence=0, keep="left")[1]
    red, expected = right[45:78, :, 0] > 110, np.roll(depth, -12, axis=1)[45:78] > 0
    assert (red != expected).sum(axis=1).mean() < 1


def gain_over_bilinear(left, right, disparity):
    small = cv2.resize(disparity, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    ours, bilinear = (
        psnr(stereo_pair(left, depth, disparity_scale=1, keep="left")[1], right)
        for depth in (small, cv2.resize(small, disparity.shape[::-1]))
    )
    return ours - bilinear


def test_quarter_size_depth_of_a_real_pair():
    left, right, disparity = (each[:, :740] for each in stereo_motorcycle())
    known = np.isfinite(disparity)
    filled = np.take_along_axis(disparity, np.maximum.accumulate(np.where(known, np.arange(740), 0), axis=1), axis=1)
    assert gain_over_bilinear(left, right, np.nan_to_num(filled, posinf=8)) > 1


def test_quarter_size_depth_of_a_ray_cast_pair(data):
    left, right = (
        read_video(data / f"stage-dolly/{eye}.mp4")[0].to_ndarray(format="rgb24") for eye in ("left", "right")
    )
    disparity = read_video(data / "stage-dolly/disparity.mkv")[0].to_ndarray() / np.float32(256)
    assert gain_over_bilinear(left, right, disparity) > 1


def test_terraces_become_a_slope_and_a_real_step_stays():
    slope = np.add.outer(np.arange(60) / 11, np.arange(200) / 9).astype(np.float32)
    slope[:, 120:] += 3
    depth = np.rint(slope)
    before = np.abs(depth - slope)[10:-10, 10:-10].mean()
    smooth_terraces(depth, 1)
    assert np.abs(depth - slope)[10:-10, 10:-10].mean() < before / 4
    assert (depth[:, 120] - depth[:, 119]).min() > 2


def test_an_upright_line_over_8_bit_depth_leans_without_jogs():
    rgb = np.zeros((240, 640, 3), np.uint8) + 60
    rgb[:, 300:] = 200
    depth = np.rint(np.linspace(100, 120, 240))[:, None].repeat(640, axis=1).astype(np.uint8)

    def jog(depth):
        right = stereo_pair(rgb, depth, strength=3, convergence=0, keep="left")[1]
        return np.abs(np.diff((200 - right[20:-20, 200:400, 1].astype(float)).sum(axis=1) / 140)).max()

    assert jog(depth) < 0.3 and jog(depth.astype(np.float32)) > 0.8
