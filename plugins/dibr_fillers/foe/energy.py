"""How unlikely the prior finds each place of a view, which the paper proposes for finding artefacts."""

import cv2
import numpy as np

from dibr_engine import Array, DibrError, View
from dibr_fillers.foe.channels import model_image
from dibr_fillers.foe.experts import SIDE, all_corners, clique_energies, gather_cliques
from dibr_fillers.foe.prior import Prior

CLIQUES_AT_ONCE = 4096


def energy_map(view: View, prior: Prior | None = None) -> Array:
    """(H, W) float32: the energy of the clique around each pixel, in nats above that of a flat one.

    It is NaN where the clique leaves the picture or holds a hole. The default prior is the built-in joint one.
    """
    if min(view.size) < SIDE or view.depth_holes.all():
        raise DibrError(f"an energy map needs a view of at least {SIDE}x{SIDE} with some depth")
    prior = prior or Prior.built_in()
    experts, image = prior.experts, model_image(view, prior.filters.shape[1])[0]
    corners = all_corners(image.shape)
    parts = np.array_split(corners, len(corners) // CLIQUES_AT_ONCE + 1)
    energy = np.full(view.holes.size, np.nan, np.float32)
    energy[corners + view.size[0] + 1] = np.concatenate(
        [clique_energies(experts, gather_cliques(image, p)) for p in parts]
    )
    energy = energy.reshape(view.holes.shape) + np.log(experts.peaks.sum(axis=1)).sum()
    energy[cv2.dilate((view.holes | view.depth_holes).view(np.uint8), np.ones((SIDE, SIDE), np.uint8)) > 0] = np.nan
    return energy
