"""Algorithms 1 and 2, and the same loop without depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dibr_engine import Context, Depth, View
from dibr_fillers.dictionary.atoms import Sheet
from dibr_fillers.dictionary.canvas import Canvas
from dibr_fillers.dictionary.layers import split_layers
from dibr_fillers.dictionary.loop import fill_holes
from dibr_fillers.dictionary.options import DepthOptions, Options
from dibr_fillers.dictionary.problem import Rules
from dibr_fillers.dictionary.units import DepthUnits, color_codes, unit_color

DEPTH_REACH = 0.2  # The depth pass's share of the automatic reach: it has no texture to search for.


@dataclass(frozen=True)
class SparseDictionary:
    options: Options

    def fill(self, view: View, context: Context) -> View:
        """On a flat depth everything is background and Zd is 1, which leaves the priority C·D."""
        flat = np.zeros(view.holes.shape, np.float32)
        return color_pass(view, context, self.options, _rules(self.options, view), flat, flat, 1.0, ())


@dataclass(frozen=True)
class DepthDictionary:
    options: DepthOptions

    def fill(self, view: View, context: Context) -> View:
        if view.depth_holes.all():
            return view
        options = self.options
        context = context if options.sources else replace(context, sources=())
        level, margin = split_layers(view, context)
        units = DepthUnits.of(level, context.depth_step)
        level, margin, ratio = units.to_unit(level), margin / units.span, units.far_over_near(context.metric)
        rules = _rules(options, view)._replace(threshold=options.threshold)
        depth = depth_pass(view, context, options, rules, level, level + margin, ratio)
        if view.holes.any():
            straight = (each for each in context.sources if each.camera.lens.is_pinhole and view.camera.lens.is_pinhole)
            sheets = [units.source_sheet(source, view) for source in straight]
            view = color_pass(view, context, options, rules, depth, depth + margin, ratio, sheets)
        return view.filled(inverse_depth=units.from_unit(depth))


def _rules(options: Options, view: View) -> Rules:
    reach = options.reach_in(view.size)
    return Rules(
        options.penalty, 0, options.atom_count, reach, options.screen, options.keep_brightness, options.overlap
    )


def depth_pass(
    view: View, context: Context, options: DepthOptions, rules: Rules, level: Depth, limit: Depth, far_over_near: float
) -> Depth:
    """Algorithm 1. A pixel for which there is no atom keeps the depth of its background."""
    depth, radius = level.copy(), options.depth_radius(view.size)
    canvas = Canvas(
        depth[None], np.ones(1, np.float32), ~view.depth_holes, depth, False, far_over_near, level, limit, radius
    )
    reach = math.ceil(rules.reach * DEPTH_REACH) if options.reach == "auto" else rules.reach
    rules = rules._replace(penalty=options.depth_lambda, reach=reach, overlap=0.0)
    fill_holes(canvas, (), rules, options.solver, context)
    return depth


def color_pass(
    view: View,
    context: Context,
    options: Options,
    rules: Rules,
    depth: Depth,
    limit: Depth,
    far_over_near: float,
    sources: Sequence[Sheet],
) -> View:
    """Algorithm 2. A pixel for which there is no atom stays a hole, for the next filler."""
    luma, radius = view.space.luma(np.eye(3, dtype=np.float32)), options.radius(view.size)
    canvas = Canvas(unit_color(view), luma, ~view.holes, depth, True, far_over_near, depth, limit, radius)
    fill_holes(canvas, sources, rules, options.solver, context)
    return replace(view, color=color_codes(canvas.values, view), holes=~canvas.known)
