"""How the addresses of a dataflow graph change from one iteration to the next."""

from typing import NamedTuple

from mapper.analysis.context import analyses_of
from mapper.analysis.polynomial import Atom, Monomial, Polynomial, variable
from mapper.ir.graph import Graph
from mapper.ir.opcodes import PHIS, carriers, is_pure
from mapper.ir.ops import Arg, Op, Ref
from mapper.support.deadline import checkpoint


class _Start(NamedTuple):
    """The unknown first value of a counter."""

    phi: int


class Evolution:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.values = graph, analyses_of(graph).graph_values
        self.iteration = self.values.atom("iteration")  # it counts the graph's iterations, from 0
        self._invariant = self._find_invariants()
        self._once = self._find_first_iteration_only()
        self._zeros = self._find_low_zeros()

    def address(self, access: Op) -> Polynomial:
        """Give an access's address, with each counter written as its start plus its step times the iteration."""
        checkpoint()
        return self.values.address(access).substituted(self._evolved)

    def is_fixed(self, monomial: Monomial) -> bool:
        """Say whether a product is the same in every iteration."""
        things = (self.values.things[atom] for atom in monomial)
        return all(isinstance(x, Arg | _Start) or (isinstance(x, Ref) and x.id in self._invariant) for x in things)

    def step(self, address: Polynomial) -> int | None:
        """Give the constant by which an address grows in each iteration, if nothing else in it changes."""
        if not all(map(self.is_fixed, address.without(self.iteration).terms)):
            return None
        return address.terms.get((self.iteration,), 0)

    def _evolved(self, atom: Atom) -> Polynomial:
        thing = self.values.things[atom]
        if not isinstance(thing, Ref):
            return variable(atom)
        if not thing.distance and (counter := self._counter(self.graph.by_id[thing.id], atom)) is not None:
            return counter
        return variable(atom) * (1 << min(self._zeros.get(thing.id, 0), 16))  # a multiple of 4 is 4 times an unknown

    def _counter(self, phi: Op, atom: Atom) -> Polynomial | None:
        if phi.opcode not in PHIS or sorted(ref.distance for ref in phi.refs) != [0, 1]:
            return None
        start, back = sorted(phi.refs, key=lambda ref: ref.distance)
        step = (self.values.value(Ref(back.id, back.type)) - variable(atom)).as_number
        if start.id not in self._once or step is None:
            return None
        first = self.values.value(start)
        if not all(map(self.is_fixed, first.terms)):
            first = self.values.unknown(_Start(phi.id))
        return first + variable(self.iteration) * step

    def _find_invariants(self) -> set[int]:
        found: set[int] = set()
        for op in self.graph.ops:
            is_grant = op.opcode.startswith("grant")
            inputs = [x for x in (op.operands[:1] if is_grant else op.operands) if isinstance(x, Ref)]
            if (is_grant or is_pure(op)) and all(ref.id in found and not ref.distance for ref in inputs):
                found.add(op.id)
        return found

    def _find_first_iteration_only(self) -> set[int]:
        """Find the ops whose results are false in every iteration but the first."""
        found: set[int] = set()
        for op in self.graph.ops:
            once = [isinstance(x, Ref) and not x.distance and x.id in found for x in op.operands]
            if op.opcode == "grant_once" or any(once[n] for n in carriers(op)) or (op.opcode in PHIS and all(once)):
                found.add(op.id)
        return found

    def _find_low_zeros(self) -> dict[int, int]:
        """Count the low bits that are always zero in each phi and select. The counts start at 32, and fall."""
        merges = [op for op in self.graph.ops if op.opcode in PHIS or op.opcode == "sel"]
        zeros = {op.id: 32 for op in merges}

        def of_term(monomial: Monomial, factor: int) -> int:
            things = (self.values.things[atom] for atom in monomial)
            return low_zeros(factor) + sum(zeros.get(thing.id, 0) for thing in things if isinstance(thing, Ref))

        changed = True
        while changed:
            checkpoint()
            changed = False
            for op in merges:
                choices = op.operands[1:] if op.opcode == "sel" else op.operands
                inputs = (self.values.value(Ref(x.id, x.type) if isinstance(x, Ref) else x) for x in choices)
                count = min((of_term(*term) for value in inputs for term in value.terms.items()), default=32)
                if count < zeros[op.id]:
                    zeros[op.id], changed = count, True
        return zeros


def low_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 32
