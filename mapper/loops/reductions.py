"""Reductions: phis that only gather terms by an associative op, so that the terms may be taken in any grouping."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from mapper.ir.nest import Loop, reads_of
from mapper.ir.ops import Const, Op, Operand, const
from mapper.ir.ranges import every, every_unsigned
from mapper.ir.rewrite import Builder
from mapper.ir.types import Type, is_integer
from mapper.loops.counters import step_of
from mapper.loops.reassociate import Grouping, identity

_SUBTRACTING = {"sub": "add", "fsub": "fadd"}  # an op that takes terms away, and the op that gathers those
_ORDERINGS = ("icmp_slt", "icmp_sle", "icmp_ult", "icmp_ule")


@dataclass(frozen=True)
class Extremum:
    """A minimum or maximum, as one select spells it: `test(x, y) ? taken : other` over the best so far and a term."""

    test: str
    term_is_tested_first: bool
    term_is_taken: bool

    @property
    def is_minimum(self) -> bool:
        return self.term_is_tested_first == self.term_is_taken

    @property
    def is_signed(self) -> bool:
        return self.test.startswith("icmp_s")

    @property
    def keeps_the_first(self) -> bool:
        """Whether the best so far stays if a term equals it."""
        return self.test.endswith("lt") == self.term_is_taken

    def identity(self, type: Type) -> Const:
        values = every(type) if self.is_signed else every_unsigned(type)
        return const(values.most if self.is_minimum else values.least, type)

    def chosen(self, emit: Builder, earlier: Sequence[Operand], later: Sequence[Operand]) -> list[Operand]:
        """Emit the better of two terms. Each is a value, followed by those that go with it."""
        compared = (later[0], earlier[0]) if self.term_is_tested_first else (earlier[0], later[0])
        holds = emit(self.test, *compared)
        taken, other = (later, earlier) if self.term_is_taken else (earlier, later)
        return [emit("sel", holds, first, second) for first, second in zip(taken, other, strict=True)]


@dataclass(frozen=True)
class Reduction:
    """A phi whose next value, `update`, joins it with `term`."""

    phi: Op
    update: Op
    term: Operand
    extremum: Extremum | None = None
    companions: tuple["Reduction", ...] = ()  # what an extremum's test chooses too, such as the place of a minimum

    @property
    def gathering(self) -> str:
        """The opcode that joins two terms, unless it is an extremum."""
        return _SUBTRACTING.get(self.update.opcode, self.update.opcode)

    @property
    def is_idempotent(self) -> bool:
        """Whether taking a term twice does no harm."""
        return self.extremum is not None or self.gathering in ("and", "or")

    @property
    def identity(self) -> Const:
        return self.extremum.identity(self.phi.type) if self.extremum else identity(self.gathering, self.phi.type)

    def joined(self, emit: Builder, values: Sequence[Operand]) -> Operand:
        """Emit the total of some partial results, as a tree."""
        if self.extremum:
            return best_of(emit, self.extremum, [[value] for value in values])[0]
        return Grouping().tree(emit, self.gathering, values)


def best_of(emit: Builder, extremum: Extremum, terms: Sequence[Sequence[Operand]]) -> Sequence[Operand]:
    """Emit the best of some terms as a tree, which settles ties as a chain would."""
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return extremum.chosen(emit, best_of(emit, extremum, terms[:half]), best_of(emit, extremum, terms[half:]))


def extremum_of(select: Op, best: Operand, emit: Builder) -> tuple[Extremum, Operand] | None:
    """Recognise a select of the lesser or greater of `best` and an integer term. Give its kind and that term."""
    test = emit.source(select.operands[0], *_ORDERINGS) if select.opcode == "sel" else None
    if test is None or not is_integer(select.type) or best not in test.operands:
        return None
    terms = set(test.operands) - {best}
    if len(terms) != 1 or set(select.operands[1:]) != set(test.operands):
        return None
    (term,) = terms
    return Extremum(test.opcode, test.operands[0] == term, select.operands[1] == term), term


def gathering_opcode(op: Op, total: Operand, grouping: Grouping) -> str | None:
    """Give the opcode that gathers an op's terms, if the op joins a total with one term."""
    gathering = _SUBTRACTING.get(op.opcode, op.opcode)
    if gathering not in grouping.opcodes or op.operands.count(total) != 1:
        return None
    return gathering if gathering == op.opcode or op.operands[0] == total else None


def reductions_of(loop: Loop, emit: Builder, outliving: Collection[int], grouping: Grouping) -> Iterator[Reduction]:
    """Give the loop's reductions that take one term in each iteration. `gather` brings others into that form."""
    readers = Counter(reads_of([loop]))
    updates = {
        phi: update
        for phi in loop.phis
        if (update := emit.source(phi.operands[1]))
        and loop.varies(update.ref)
        and readers[update.ref] == 1
        and phi.id not in outliving
        and step_of(phi, emit) is None
    }
    for phi, update in updates.items():
        if readers[phi.ref] == 1 and gathering_opcode(update, phi.ref, grouping):
            yield Reduction(phi, update, next(each for each in update.operands if each != phi.ref))
        elif readers[phi.ref] == 2 and (found := extremum_of(update, phi.ref, emit)):
            extremum, term = found
            companions = tuple(_companions(update, extremum, updates, readers))
            condition = emit.source(update.operands[0])
            assert condition is not None
            is_alone = readers[condition.ref] == 1 + len(companions) and condition.id not in outliving
            if is_alone and (extremum.keeps_the_first or not companions):
                yield Reduction(phi, update, term, extremum, companions)


def _companions(
    select: Op, extremum: Extremum, updates: dict[Op, Op], readers: Counter[Operand]
) -> Iterator[Reduction]:
    """Give the other phis that take a new value exactly when the extremum does."""
    for phi, update in updates.items():
        if update is select or update.opcode != "sel" or update.operands[0] != select.operands[0]:
            continue
        _, taken, other = update.operands
        term, kept = (taken, other) if extremum.term_is_taken else (other, taken)
        if kept == phi.ref and readers[phi.ref] == 1:
            yield Reduction(phi, update, term)
