"""How a picture's energy changes with the filters and with the mixtures' weights."""

import numpy as np

from dibr_engine import Array, kernel
from dibr_fillers.foe.experts import PRECISIONS, Experts, combine, weigh_scales
from dibr_fillers.sums import dot


@kernel
def energy_gradients(experts: Experts, cliques: Array) -> tuple[Array, Array]:
    """The gradients of the cliques' summed energy by the (N, channels * 9) filters and the (N, 15) log weights."""
    by_filters, by_weights, count = np.empty(experts.filters.shape), np.empty(experts.peaks.shape), cliques.shape[1]
    terms, room = np.empty((len(PRECISIONS), count), np.float32), np.empty((3, count), np.float32)
    responses, total, force = room[0], room[1], room[2]
    for i in range(len(by_filters)):
        combine(experts.filters[i], cliques, responses)
        weigh_scales(experts.peaks[i], responses, terms, total)
        combine(PRECISIONS, terms, force)
        for k in range(count):
            total[k] = np.float32(1) / total[k]
            force[k] *= responses[k] * total[k]
        for tap in range(len(cliques)):
            by_filters[i, tap] = dot(force, cliques[tap])
        for j in range(len(terms)):
            by_weights[i, j] = -dot(terms[j], total)
    return by_filters, by_weights
