"""The patch loop that both fillers and both passes share."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dibr_engine import Array, Context, kernel
from dibr_fillers.dictionary.atoms import UNUSABLE, Dictionary, Sheet, build_dictionary
from dibr_fillers.dictionary.canvas import Canvas
from dibr_fillers.dictionary.front import Front, independent_groups, open_front
from dibr_fillers.dictionary.lasso import solve_lasso
from dibr_fillers.dictionary.problem import Rules, pose_problem
from dibr_fillers.dictionary.recovery import recover_patch


def fill_holes(canvas: Canvas, sources: Sequence[Sheet], rules: Rules, solver: str, context: Context) -> None:
    """Fill the canvas in place, with atoms from the `sources` or, without any, from its own known pixels.

    Holes whose background is nowhere as large as a patch get smaller patches.
    """
    if canvas.known.all():
        return
    sheets = sources or [Sheet(canvas.values, np.where(canvas.known, canvas.depth, UNUSABLE), np.eye(3, 4))]
    while canvas.radius and not canvas.known.all():
        dictionary = build_dictionary(sheets, canvas.radius)
        pixels, starts = independent_groups(~canvas.known, canvas.radius)
        numbers, counts = np.full(canvas.known.shape, -1, np.int32), np.zeros(canvas.known.shape, np.float32)
        numbers.reshape(-1)[pixels] = np.arange(len(pixels))
        fronts = [(pixels[starts[i] : starts[i + 1]], starts[i], numbers) for i in np.argsort(-np.diff(starts))]
        context.share(partial(_fill_group, canvas, dictionary, rules, solver, counts), fronts)
        canvas = canvas._replace(radius=canvas.radius // 2)


def _fill_group(
    canvas: Canvas, dictionary: Dictionary, rules: Rules, solver: str, counts: Array, group: tuple[Array, int, Array]
) -> None:
    front = open_front(canvas, *group)
    if solver == "kernel":
        _fill_front(canvas, front, dictionary, rules, counts)
        return
    from dibr_fillers.dictionary.reference import solve_with_sklearn

    while len((problem := pose_problem(canvas, front, dictionary, rules)).atoms):
        coefficients = solve_with_sklearn(problem.rows, problem.signal, rules.penalty)
        recover_patch(canvas, front, dictionary, rules, counts, problem, coefficients)


@kernel
def _fill_front(canvas: Canvas, front: Front, dictionary: Dictionary, rules: Rules, counts: Array) -> None:
    while True:
        problem = pose_problem(canvas, front, dictionary, rules)
        if not len(problem.atoms):
            return
        coefficients = solve_lasso(problem.rows, problem.signal, rules.penalty)
        recover_patch(canvas, front, dictionary, rules, counts, problem, coefficients)
