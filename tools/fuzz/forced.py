"""Graphs that the ranking would seldom make: any legal tiling of any variant, cut anywhere, and any legal schedule."""

from contextlib import suppress
from dataclasses import fields, replace

from mapper import InputError
from mapper.dfg.prepare import prepared_function
from mapper.ir.nest import Loop, loops_of
from mapper.loops.cut import Around, cut
from mapper.loops.loop_primitive import innermost_labels
from mapper.loops.notation import kinds
from mapper.loops.primitives.slide import Slide
from mapper.loops.schedule import Label
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.graphs import made_from
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.primitives import tiled, timed, unrolled_ops
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.space import TilingSpace
from mapper.optimiser.variants import variants_of

_SCHEDULED = 0.3  # the share of the cases that also try a schedule which a user might give
_MOST_OPS = 140  # of a tiling, before what its copies share is taken out
_ASKED = 0.2  # the share of the tilings that start from a user's factors
_PAUSED = 0.3  # the share of the outer loops that pause
_LEAST_OPS = 60  # that a tiling may always add
_INNER, _OUTER = (2, 3, 4, 4, 4, 5, 6, 7, 8, 8, 12, 16), (1, 1, 2, 2, 3, 4)  # the factors of a wide tiling
_MOST_WIDE_OPS = 170  # beyond these, its factors are halved


def forced_plans(code, context, generator, tilings, cuts, is_wide=False):
    """Each is a graph for each configuration, and the word in which a plan's value ends.

    If `is_wide`, every loop is asked for a factor, and the innermost ones for up to 16.
    """
    request = Request()
    first = first_variant(prepared_function(code, context.target), request)
    variants = variants_of(first, context, request)
    for variant in generator.sample(variants, len(variants))[:tilings]:
        yield [_tiled(variant, context, generator, is_wide=is_wide)], None
    variant = generator.choice(variants)
    if cuts and (pieces := _pieces(variant.nest.body[:-1], generator, 0)):
        launches = cut(variant.nest, pieces)
        recipe = (*variant.recipe, "cut around a loop" if any(isinstance(x, Around) for x in pieces) else "cut")
        parts = [replace(variant, nest=nest, recipe=recipe).cleaned_up() for nest in launches.nests]
        yield [_tiled(part, context, generator, 1 / 3) for part in parts], launches.result_word
    if generator.random() < _SCHEDULED and (scheduled := _scheduled(first, generator)).schedule:
        yield [made_from(scheduled, context).candidate], None


def _scheduled(variant, generator):
    """Try any primitives with any arguments, in any order, and keep those that are not refused."""
    drawn = generator.choices(list(kinds().values()), k=40)
    for kind in sorted(drawn, key=lambda each: each.is_final):
        labels = [loop.label for loop in loops_of(variant.nest.body) if not loop.is_idle] or [1]
        numbers = {"skew": (0, 0, 1, 2), "after": (1, 1, 2), "lead": (1, 1, 2), "iterations": (1, 2)}
        choices = (labels if each.type == Label else numbers.get(each.name, (2, 2, 3, 4)) for each in fields(kind))
        primitive = kind(*map(generator.choice, choices))
        if len(variant.nest.by_id) + primitive.added_ops(variant.nest) <= _MOST_OPS:
            with suppress(InputError):
                variant = variant.following([primitive])
    return variant


def _tiled(variant, context, generator, boldness=1, is_wide=False):
    chain = generator.choice([1, 1, 2, 8])
    loops, factors = list(loops_of(variant.nest.body)), {}
    if is_wide:
        factors = {loop.line: generator.choice(_INNER if loop.is_innermost else _OUTER) for loop in loops}
    elif generator.random() < _ASKED * boldness:
        factors = {loop.line: generator.choice([2, 2, 3, 4]) for loop in generator.sample(loops, min(len(loops), 2))}
    space = TilingSpace(variant.nest, Request(factors=factors))
    while (
        is_wide
        and unrolled_ops(variant.nest.body, space.forced) > _MOST_WIDE_OPS
        and max(factors.values(), default=0) > 4
    ):
        factors = {line: (factor + 1) // 2 for line, factor in factors.items()}
        space = TilingSpace(variant.nest, Request(factors=factors))
    tiling = _tiling(space, generator, boldness)
    variant = tiled(variant, space, tiling, chain)
    if generator.random() < 0.7:
        slides = [Slide(label, lead) for label in innermost_labels(variant.nest) for lead in (4, 3, 2, 1)]
        variant = variant.where_legal(Slide, slides[generator.choice([0, 0, 2, 3]) :])
    pauses = tuple((label, generator.choice([1, 1, 2, 3])) for label in tiling if generator.random() < _PAUSED)
    outer_pauses = tuple(pause for pause in pauses if space.inside[pause[0]])
    return made_from(timed(variant, Profile(space, context), tiling, outer_pauses), context).candidate


def _tiling(space, generator, boldness):
    tiling = dict.fromkeys(space.loops, 1) | space.forced
    free = [label for label in tiling if label not in space.forced]
    most = max(_MOST_OPS, unrolled_ops(space.nest.body, tiling) + _LEAST_OPS)
    for label in sorted(free, key=lambda each: generator.random() + 0.6 * (not space.inside[each])):
        options = [each for each in space.options(label) if 1 < each <= 8]
        if options and generator.random() < boldness * (0.95 if space.inside[label] else 0.55):
            raised = tiling | {label: generator.choice([*options, *options[:2]])}
            if unrolled_ops(space.nest.body, raised) <= most and all(space.is_allowed(each, raised) for each in free):
                tiling = raised
    return tiling


def _pieces(items, generator, depth):
    pieces, run = [], []
    for item in items:
        if isinstance(item, Loop) and generator.random() < (0.3 if item.is_innermost else 0.6) / (1 + 2 * depth):
            pieces += [tuple(run), Around(item, _pieces(item.body, generator, depth + 1))]
            run = []
            continue
        run.append(item)
        if generator.random() < (0.5 if isinstance(item, Loop) else 0.7 / len(items)):
            pieces.append(tuple(run))
            run = []
    return tuple(piece for piece in (*pieces, tuple(run)) if piece)
