"""Inpainting with the prior: five chains' means, made one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dibr_engine import Array, Context, Planes, Share, View
from dibr_fillers.colorization import colorize
from dibr_fillers.foe.chains import chain_means
from dibr_fillers.foe.channels import PEAK, model_image, tints
from dibr_fillers.foe.experts import SIDE
from dibr_fillers.foe.options import Options


class FieldOfExperts:
    def __init__(self, options: Options) -> None:
        prior = options.load_prior()
        self._options, self._experts, self._channels = options, prior.experts, prior.filters.shape[1]

    def fill(self, view: View, context: Context) -> View:
        """It attaches "uncertainty": the standard deviation of the chains' means, in inverse depth."""
        unknown = np.stack([view.holes, view.depth_holes][-self._channels :])
        if min(view.size) < SIDE or unknown.all(axis=(1, 2)).any() or not unknown.any():
            return view
        image, scale = model_image(view, self._channels)
        means = chain_means(self._experts, image, unknown, self._options, context.rng, context.share, tints(view))
        spread = np.zeros(view.holes.shape, np.float32)
        spread[unknown[-1]] = means[:, -1, unknown[-1]].std(axis=0) * (scale.span / PEAK)
        # The paper's median outvotes chains that are stuck. Guided ones are not, and their mean hedges better.
        middle: Callable[..., Array] = np.mean if self._options.guided else np.median
        for plane, estimates, missing in zip(image, means.swapaxes(0, 1), unknown, strict=True):
            plane[missing] = middle(estimates[:, missing], axis=0).clip(plane[~missing].min(), plane[~missing].max())
        if self._channels == 2 and view.holes.any():
            view = view.filled(color=_follow_luma(view, image[0] / PEAK, context.share))
        return replace(view.filled(inverse_depth=scale.to_inverse_depth(image[-1])), extras={"uncertainty": spread})


def _follow_luma(view: View, intensity: Array, share: Share) -> Planes:
    """Colour of the given intensity, from 0 to 1. Its chroma is spread from the known pixels by colorization."""
    gray = np.array([1, 1, 1] if view.space.matrix == "rgb" else [1, 0, 0], np.float32)[:, None, None]
    chroma = colorize(intensity[None], view.color - gray * view.luma, view.holes, share)
    return np.rint(chroma + gray * intensity * view.space.peak).clip(0, view.space.peak).astype(view.color.dtype)
