"""What follows from a subscript's staying within the declared length of its array, as `in_bounds` requires.

    for (r = 0; r < rows; r++)            If any iteration runs, so does the one with x = columns - 1.
      for (x = 0; x < columns; x++)       So `columns <= 32` holds whenever the store runs. That is a `Limit`,
        c[r][x] = 0;                      and with it the dependence test sees that rows do not overlap.

A limit speaks only of sizes, and so it stays true however the loops are transformed.
"""

from collections.abc import Iterator

from mapper.analysis.instances import LARGEST_FACTOR, Instance
from mapper.analysis.integer_sets import ALWAYS, avoiding, least_distance, variables_in
from mapper.analysis.nest_values import NestValues
from mapper.analysis.polynomial import Polynomial
from mapper.ir.nest import Loop
from mapper.ir.ops import Arg, Const, Limit, Op, Operand, Ref
from mapper.ir.ranges import SIGNED_WORD
from mapper.ir.types import I32, is_pointer

_RELATIONS = {"slt": "<", "sle": "<=", "ult": "<", "ule": "<=", "eq": "=", "ne": "!="}
_LARGEST_CONSTANT = 2**29  # a larger one in a limit comes only from the size of a word


def root_of(address: Polynomial, values: NestValues) -> Operand | None:
    """Give the one pointer in an address, if it stands outside all loops."""
    things = {atom: values.things[atom] for atom in address.atoms}
    roots = {atom: x for atom, x in things.items() if isinstance(x, Ref | Arg | Const) and is_pointer(x.type)}
    return next((root for atom, root in roots.items() if len(roots) == 1 and not values.home(atom)), None)


class Subscript:
    """The `subscript` mark of a nest."""

    def __init__(self, mark: Op, values: NestValues) -> None:
        self.mark, self.values, self.position = mark, values, values.positions[mark.id]
        self.index, self.length, stride = (values.value(each, self.position.loops) for each in mark.operands)
        self.stride = stride.constant

    def holds_at(self, access: Op) -> bool:
        """Say whether the mark is passed in each iteration in which an access runs."""
        position = self.values.positions[access.id]
        depth = len(self.position.loops)
        is_within = position.path[:depth] == self.position.path[:depth] and len(position.loops) >= depth
        conditions = {*position.guard, *(condition for loop in position.loops[depth:] for condition in loop.guard)}
        return is_within and conditions.issuperset(self.position.guard)

    @property
    def steps_over_rows(self) -> bool:
        """Whether some loop moves it so far that it must be meant to leave its row, as in `block[32 * i + j]`."""
        length = self.length.as_number
        steps = (self.index.slope(self.values.atom(loop)).as_number for loop in self.position.loops)
        return length is not None and any(step is None or abs(step) >= length for step in steps)

    @property
    def is_proved(self) -> bool:
        """Whether the loops' bounds alone keep it within its array."""
        instance = Instance(self.values, self.mark, "a", 0, self.mark)
        outside = self._outside(instance)
        known = instance.domain(self.index, self.position.guard, stays_in_array=False)
        return outside is not None and least_distance((*known, outside)) is None

    def limits(self) -> list[Limit] | None:
        """Give what holds of the sizes if it stays within its array, or None if it is sure to leave it.

        This looks at the most loops for which it is known exactly which iterations pass the mark.
        """
        for depth in range(len(self.position.loops) + 1):
            instance = Instance(self.values, self.mark, "a", depth, self.mark)
            violation = [self._outside(instance), *self._iterations(instance)]
            if all(violation):
                return self._limits(instance, " and ".join(filter(None, violation)))
        return []

    def _limits(self, instance: Instance, violation: str) -> list[Limit] | None:
        values, sizes = self.values, dict[str, Operand]()
        known = list(instance.domain(self.index, self.position.guard, stays_in_array=False))
        for name in variables_in(violation):
            atom = int(name[1:])
            if isinstance(size := values.things[atom], Arg | Ref) and size.type == I32 and not values.home(atom):
                sizes[name] = size
                known.append(_within_a_word(name))
        found = avoiding(" and ".join(known) or ALWAYS, violation, sizes)
        if found is None:
            return None
        limits = [Limit(tuple((sizes[x[0]], f) for x, f in each.items() if x), each.get((), 0)) for each in found]
        return [
            x
            for x in limits
            if abs(x.constant) < _LARGEST_CONSTANT and all(abs(f) <= LARGEST_FACTOR for _, f in x.terms)
        ]

    def _outside(self, instance: Instance) -> str | None:
        index, length = self._text(instance, self.index), self._text(instance, self.length)
        return f"({index} < 0 or {index} >= {length})" if index and length else None

    def _iterations(self, instance: Instance) -> Iterator[str | None]:
        """Spell which iterations of the instance's own loops pass the mark, if any does. None stands for a gap."""
        loops = self.position.loops[instance.shared_depth :]
        for loop in loops:
            extent = self.values.extent(loop)
            left = self._text(instance, extent.left) if extent else None
            yield left and f"{instance.iteration(loop)} >= 0 and {left} >= 0"
        conditions = (*self.position.guard, *(each for loop in loops[1:] for each in loop.guard))
        yield from (self._condition(instance, each) for each in conditions if loops and loops[0].varies(each))

    def _condition(self, instance: Instance, condition: Operand) -> str | None:
        """Spell something from which a condition follows."""
        assert isinstance(condition, Ref)
        test = self.values.nest.by_id[condition.id]
        kind = test.opcode.removeprefix("icmp_")
        if kind not in _RELATIONS or test.operands[0].type != I32:
            return None
        first, second = (self._text(instance, self.values.value(x, self.position.loops)) for x in test.operands)
        if not first or not second:
            return None
        holds = f"{first} {_RELATIONS[kind]} {second} and {_within_a_word(first)} and {_within_a_word(second)}"
        return f"{first} >= 0 and {holds}" if kind.startswith("u") else holds

    def _text(self, instance: Instance, polynomial: Polynomial) -> str | None:
        """Spell a polynomial in which nothing changes within the instance's own loops but their iterations."""
        values = self.values
        changing = (values.things[atom] for atom in polynomial.atoms if not instance.name(atom).startswith("s"))
        return instance.text(polynomial) if all(isinstance(each, Loop) for each in changing) else None


def _within_a_word(text: str) -> str:
    return f"{SIGNED_WORD.least} <= {text} <= {SIGNED_WORD.most}"
