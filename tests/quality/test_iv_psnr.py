import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dibr_engine.quality.iv_psnr import iv_psnr
from support import texture


def one_way(test, reference, peak):
    """The definition, step by step, in 64-bit integers."""
    height, width = test.shape[1:]
    mean, limit = (reference - test).mean(axis=(1, 2)), round(0.01 * peak)
    shifted = test + (np.sign(mean) * np.floor(np.abs(mean) + 0.5)).clip(-limit, limit).astype(int)[:, None, None]
    padded = np.pad(reference, ((0, 0), (2, 2), (2, 2)), "edge")
    squares = np.stack([(shifted - padded[:, y : y + height, x : x + width]) ** 2 for y in range(5) for x in range(5)])
    best = (4 * squares[:, 0] + squares[:, 1] + squares[:, 2]).argmin(axis=0)
    sums = np.take_along_axis(squares, best[None, None], 0)[0].sum(axis=(1, 2))
    y, cb, cr = (10 * math.log10(peak**2 * height * width / max(total, 1)) for total in sums.tolist())
    return (4 * y + cb + cr) / 6


def definition(test, reference, peak):
    test, reference = test.astype(np.int64), reference.astype(np.int64)
    return min(one_way(test, reference, peak), one_way(reference, test, peak))


@given(
    height=st.integers(1, 55),
    width=st.sampled_from([1, 2, 5, 31, 255, 256, 257, 258, 530]),
    bits=st.sampled_from([8, 10, 16]),
    levels=st.sampled_from([2, 3, 256]),  # Few levels make ties, and the largest differences.
    tint=st.integers(-12, 12),
    seed=st.integers(0, 99),
)
def test_against_the_definition(height, width, bits, levels, tint, seed):
    peak, codes = 2**bits - 1, np.random.default_rng(seed).integers(0, levels, (2, 3, height, width))
    test, reference = (codes * peak // (levels - 1)).astype(np.uint8 if bits == 8 else np.uint16)
    test = (test.astype(int) + tint).clip(0, peak).astype(test.dtype)
    assert iv_psnr(test, reference, peak) == pytest.approx(definition(test, reference, peak), abs=1e-4)


def test_it_forgives_two_pixels_and_a_slight_tint_and_no_more():
    picture = np.full((3, 60, 80), 100, np.uint8)
    picture[:, 10:50, 10:70] = texture(40, 60).transpose(2, 0, 1).clip(10, 240)
    perfect = 10 * math.log10(255**2 * 60 * 80)
    assert iv_psnr(np.roll(picture, (2, -2), (1, 2)) + 3, picture, 255) == pytest.approx(perfect)
    assert iv_psnr(np.roll(picture, 3, 2), picture, 255) < 50
    assert iv_psnr(picture + 4, picture, 255) < 50
