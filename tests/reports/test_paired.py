import numpy as np
import pytest
from scipy import signal, stats

from dibr_engine.reports.paired import Difference, paired_difference


def test_scenes_against_scipy():
    a, b = np.random.default_rng(0).normal(30, 2, (2, 7))
    ours = paired_difference(a - b, consecutive=False)
    assert (ours.low, ours.high) == pytest.approx(tuple(stats.ttest_rel(a, b).confidence_interval()))


@pytest.mark.parametrize(("frames", "correlation"), [(8, 0), (100, 0), (100, 0.8), (2000, 0.95)])
def test_the_interval_holds_the_true_mean_though_neighbouring_frames_are_alike(frames, correlation):
    noise = np.random.default_rng(0).normal(size=(1000, frames + 100))
    intervals = [
        paired_difference(each, consecutive=True) for each in signal.lfilter([1], [1, -correlation], noise)[:, 100:]
    ]
    assert 0.91 < np.mean([each.low < 0 < each.high for each in intervals]) < 0.97


def test_one_frame_gives_no_interval():
    assert paired_difference(np.array([2.0]), consecutive=True) == Difference(2, None, None)
