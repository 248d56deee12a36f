import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from dibr_engine import ColorSpace, DibrError, Picture
from dibr_engine.quality.metrics import score
from support import luma, texture


@pytest.mark.parametrize("shape", [(11, 11), (75, 40), (200, 150)])
@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257)])
def test_against_scikit_image(shape, unit):
    truth, peak = texture(*shape) * unit, 255 * int(unit)
    test = (truth + np.random.default_rng(0).normal(0, 8.0 * unit, truth.shape)).clip(0, peak).astype(truth.dtype)
    holes = np.eye(*shape, dtype=bool)
    a, b = luma(test), luma(truth)
    assert score(Picture.from_rgb(test), holes, Picture.from_rgb(truth)) == pytest.approx(
        {
            "hole_fraction": holes.mean(),
            "psnr_y": peak_signal_noise_ratio(b, a, data_range=peak),
            "psnr_holes": peak_signal_noise_ratio(b[holes], a[holes], data_range=peak),
            "ssim": structural_similarity(a, b, data_range=peak, gaussian_weights=True, use_sample_covariance=False),
        },
        abs=1e-4,
    )


def test_yuv_is_scored_on_its_own_y_at_its_own_depth():
    space, planes = ColorSpace("bt709", 10, False), np.full((3, 20, 20), 500, np.uint16)
    test = planes + np.uint16([2, 90, 90])[:, None, None]
    figures = score(Picture(test, space), np.zeros((20, 20), bool), Picture(planes, space))
    assert figures["psnr_y"] == pytest.approx(20 * np.log10(1023 / 2))


def test_what_is_undefined_is_none():
    picture, holes = Picture.from_rgb(texture(8, 8)), np.zeros((8, 8), bool)
    assert score(picture, holes, picture) == {"hole_fraction": 0, "psnr_y": 100, "ssim": None, "psnr_holes": None}
    assert score(picture, ~holes, None) == {"hole_fraction": 1, "psnr_y": None, "ssim": None, "psnr_holes": None}
    with pytest.raises(DibrError, match="9x8"):
        score(picture, holes, Picture.from_rgb(texture(8, 9)))
