"""Graphs that the ranking would seldom make: any legal tiling of any variant, cut anywhere."""

from dataclasses import replace
from unittest.mock import patch

from mapper.dfg.prepare import prepared_function
from mapper.ir.nest import Loop, loops_of
from mapper.loops.cut import Around, cut
from mapper.loops.primitives.slide import slide
from mapper.loops.reassociate import Grouping
from mapper.optimiser.configurations import variants_of
from mapper.optimiser.optimise import _candidate
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.apply import tiled
from mapper.optimiser.tiling.space import TilingSpace
from mapper.optimiser.variants import first_variant

_MOST_OPS = 140  # of a tiling, before what its copies share is taken out
_ASKED = 0.2  # the share of the tilings that start from a user's factors
_LEAST_OPS = 60  # that a tiling may always add
_INNER, _OUTER = (2, 3, 4, 4, 4, 5, 6, 7, 8, 8, 12, 16), (1, 1, 2, 2, 3, 4)  # the factors of a wide tiling
_MOST_WIDE_OPS = 170  # beyond these, its factors are halved


def forced_plans(code, context, generator, tilings, cuts, is_wide=False):
    """Each is a graph for each configuration, and the word in which a plan's value ends.

    If `is_wide`, every loop is asked for a factor, and the innermost ones for up to 16.
    """
    request = Request()
    variants = variants_of(first_variant(prepared_function(code, context.target), context, request), context, request)
    for variant in generator.sample(variants, len(variants))[:tilings]:
        yield [_tiled(variant, context, generator, is_wide=is_wide)], None
    variant = generator.choice(variants)
    if cuts and (pieces := _pieces(variant.nest.body[:-1], generator, 0)):
        launches = cut(variant.nest, pieces)
        recipe = (*variant.recipe, "cut around a loop" if any(isinstance(x, Around) for x in pieces) else "cut")
        parts = [replace(variant, nest=nest, recipe=recipe).lean() for nest in launches.nests]
        yield [_tiled(part, context, generator, 1 / 3) for part in parts], launches.result_word


def _tiled(variant, context, generator, boldness=1, is_wide=False):
    grouping = Grouping(chain=generator.choice([1, 1, 2, 8]))
    loops, factors = list(loops_of(variant.nest.body)), {}
    if is_wide:
        factors = {loop.line: generator.choice(_INNER if loop.is_innermost else _OUTER) for loop in loops}
    elif generator.random() < _ASKED * boldness:
        factors = {loop.line: generator.choice([2, 2, 3, 4]) for loop in generator.sample(loops, min(len(loops), 2))}
    space = TilingSpace(variant.nest, Request(factors=factors))
    while is_wide and _size(variant.nest.body, space.forced) > _MOST_WIDE_OPS and max(factors.values(), default=0) > 4:
        factors = {line: (factor + 1) // 2 for line, factor in factors.items()}
        space = TilingSpace(variant.nest, Request(factors=factors))
    variant = tiled(variant, space, _tiling(space, generator, boldness), grouping)
    if generator.random() < 0.7:
        variant = variant.then("slide", _slid, "windows kept in registers")
    return _candidate(variant, grouping, context, Request(), False)[0]


def _slid(nest):
    """In a long loop that is steered for free, every window pays."""
    long = nest.with_loops(lambda loop, _: [replace(loop, trips=1e6)])
    with patch("mapper.loops.primitives.slide._SLIDING_OPS", 0):
        slid = slide(long)
    return nest if slid.body == long.body else slid


def _tiling(space, generator, boldness):
    tiling = dict.fromkeys(space.loops, 1) | space.forced
    free = [label for label in tiling if label not in space.forced]
    most = max(_MOST_OPS, _size(space.nest.body, tiling) + _LEAST_OPS)
    for label in sorted(free, key=lambda each: generator.random() + 0.6 * (not space.inside[each])):
        options = [each for each in space.options(label) if 1 < each <= 8]
        if options and generator.random() < boldness * (0.95 if space.inside[label] else 0.55):
            raised = tiling | {label: generator.choice([*options, *options[:2]])}
            if _size(space.nest.body, raised) <= most and all(space.is_allowed(each, raised) for each in free):
                tiling = raised
    return tiling


def _size(items, tiling):
    return sum(tiling[x.label] * _size(x.body, tiling) if isinstance(x, Loop) else 1 for x in items)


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
