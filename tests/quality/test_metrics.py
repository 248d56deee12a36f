import json

import numpy as np
import pytest
from skimage.color import rgb2ypbpr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from dibr_engine import ColorSpace, DibrError, Picture, score_picture
from dibr_engine.quality.metrics import assess
from support import luma, texture


def ssim(a, b, peak):
    return structural_similarity(a, b, data_range=peak, gaussian_weights=True, use_sample_covariance=False)


@pytest.mark.parametrize("shape", [(11, 11), (75, 40), (200, 150)])
@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257)])
def test_against_scikit_image(shape, unit):
    truth, peak = texture(*shape) * unit, 255 * int(unit)
    test = (truth + np.random.default_rng(0).normal(0, 8.0 * unit, truth.shape)).clip(0, peak).astype(truth.dtype)
    holes = np.zeros(shape, bool)
    holes[:, 0] = holes[4:7, 4:8] = True
    (a, b), inner = (rgb2ypbpr(each / peak) for each in (test, truth)), np.s_[4:7, 4:8, 0]
    expected = {
        f"psnr_{name}": peak_signal_noise_ratio(b[..., i], a[..., i], data_range=1) for i, name in enumerate("yuv")
    }
    expected |= {
        "hole_fraction": holes.mean(),
        "largest_hole": max(shape[0], 12) / holes.size,
        "psnr_holes": peak_signal_noise_ratio(b[holes, 0], a[holes, 0], data_range=1),
        "psnr_disocclusions": peak_signal_noise_ratio(b[inner], a[inner], data_range=1),
        "ssim": ssim(a[..., 0], b[..., 0], 1),
    }
    figures = score_picture(test, truth, holes=holes)
    assert {key: figures[key] for key in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("level", [0, 3, 250])
@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257)])
def test_ssim_of_nearly_flat_pictures_loses_nothing_to_rounding(level, unit):
    test, truth = (level + np.random.default_rng(0).integers(0, 3, (2, 60, 80, 3), np.uint8)) * unit
    assert score_picture(test, truth)["ssim"] == pytest.approx(ssim(luma(test), luma(truth), 255 * int(unit)), abs=1e-4)


def test_yuv_is_scored_on_its_own_planes_at_its_own_depth():
    space, planes = ColorSpace("bt709", 10, False), np.full((3, 20, 20), 500, np.uint16)
    figures, _ = assess(Picture(planes + np.uint16([2, 90, 7])[:, None, None], space), None, Picture(planes, space))
    assert [figures[f"psnr_{name}"] for name in "yuv"] == pytest.approx(20 * np.log10(1023 / np.array([2, 90, 7])))


def test_identical_pictures_and_an_empty_mask_are_valid_json():
    figures = json.loads(
        json.dumps(score_picture(texture(8, 8), texture(8, 8), holes=np.zeros((8, 8))), allow_nan=False)
    )
    defined = {key: value for key, value in figures.items() if value is not None}
    perfect = {"psnr_y": 100, "psnr_u": 100, "psnr_v": 100, "iv_psnr": 10 * np.log10(255**2 * 64)}
    assert defined == pytest.approx(perfect | {"hole_fraction": 0, "largest_hole": 0})


def test_sizes_must_agree():
    with pytest.raises(DibrError, match="9x8"):
        score_picture(texture(8, 8), texture(8, 9))
    with pytest.raises(DibrError, match=r"holes are \(8, 9\)"):
        score_picture(texture(8, 8), texture(8, 8), holes=np.zeros((8, 9)))
