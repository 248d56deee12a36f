"""A softer prior for the burn-in.

Under the learned experts a depth edge hardly moves, so a chain keeps the edges of its initialisation, even the outline
of the hole. With the filters' depth taps scaled down, the edges dissolve, and form again as the taps return. The
stiffer an expert is in depth the further it is scaled, which lets those that also see the intensity place the edges.
"""

import numpy as np

from dibr_fillers.foe.experts import PRECISIONS, SIDE, Experts

# An expert is scaled if it is stiffer than a limit, which moves between these. They are in 1 / disparity.
FIRST_STIFFNESS, LAST_STIFFNESS = 0.02, 0.3
POWER = 1.5


def softened(experts: Experts, progress: float) -> Experts:
    """The experts at `progress` through the burn-in, from 0 to 1."""
    filters = experts.filters.copy()
    depth_taps = filters[:, -SIDE * SIDE :]
    stiffness = np.sqrt(experts.peaks @ PRECISIONS / experts.peaks.sum(axis=1)) * np.linalg.norm(depth_taps, axis=1)
    allowed = FIRST_STIFFNESS ** (1 - progress) * LAST_STIFFNESS**progress
    depth_taps *= ((allowed / np.maximum(stiffness, allowed)) ** POWER)[:, None]
    return experts._replace(filters=filters)
