"""The integers and addresses of some code as polynomials.

Whatever is no sum or product becomes an unknown, an *atom*.
"""

from collections.abc import Callable, Hashable

from mapper.analysis.polynomial import Atom, Monomial, Polynomial, number, total_of, variable
from mapper.ir.graph import Graph
from mapper.ir.nest import Loop
from mapper.ir.opcodes import COPIES, RESIZES, address_terms, is_pure
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.types import WORD_BYTES, bits, is_float
from mapper.support.deadline import checkpoint

# A larger polynomial becomes one atom, so that a long chain of additions takes linear time.
_MOST_TERMS, _MOST_DEGREE = 16, 3

_ARITHMETIC = frozenset({"gep", "add", "sub", "mul", "mul_add", "shl", "byte_address", "mov", *RESIZES})

Reader = Callable[[Operand], Polynomial]


class Values:
    """The atoms of one piece of code, and the algebra of its ops."""

    def __init__(self) -> None:
        self.things: list[Hashable] = []  # what each atom stands for, such as an operand or a loop's iteration number
        self._atoms: dict[Hashable, Atom] = {}

    def atom(self, thing: Hashable) -> Atom:
        key = thing.identity if isinstance(thing, Loop) else thing
        if key not in self._atoms:
            self._atoms[key] = len(self.things)
            self.things.append(thing)
        return self._atoms[key]

    def unknown(self, thing: Hashable) -> Polynomial:
        return variable(self.atom(thing))

    def operands(self, monomial: Monomial) -> list[Operand]:
        """Give the operands whose product a monomial is. All its atoms must stand for operands."""
        things = [self.things[atom] for atom in monomial]
        operands = [thing for thing in things if isinstance(thing, Ref | Const | Arg)]
        assert len(operands) == len(things)
        return operands

    def numbered(self, address: Polynomial) -> Polynomial:
        """Give the address with each constant pointer replaced by its numeric value.

        Otherwise such a pointer is kept as an atom, so that the polynomial still says which array it points into.
        """
        known = {atom: thing for atom in address.atoms if isinstance(thing := self.things[atom], Const)}
        if not known:
            return address
        return address.substituted(lambda atom: number(known[atom].value) if atom in known else variable(atom))

    def _of_immediate(self, operand: Operand) -> Polynomial:
        return number(operand.signed) if isinstance(operand, Const) and not operand.symbol else self.unknown(operand)

    def _computed(self, op: Op, read: Reader) -> Polynomial | None:
        """Give the polynomial of an op's result, or None if it has no small one."""
        if op.opcode not in _ARITHMETIC or is_float(op.type) or bits(op.type) < 32:  # a narrower value wraps too early
            return None
        result = self._address(op, read) if op.opcode == "gep" else _arithmetic(op, read)
        return result if result is not None and is_small(result) else None

    def _address(self, op: Op, read: Reader) -> Polynomial | None:
        """Give the address that a gep or an access names. Neura IR may have lost the strides for it."""
        terms = address_terms(op)
        if op.opcode == "memset" or (len(terms) > 2 and not op.strides):
            return None
        for index, _ in terms:
            if bits(index.type) < 32 and not isinstance(index, Const):
                return None
        return total_of([read(operand) * stride for operand, stride in terms])

    def _unknown_address(self, access: Op) -> Polynomial:
        """Give an atom that only accesses of the very same address share. A memset has one of its own."""
        return self.unknown(access.ref if access.opcode == "memset" else tuple(address_terms(access)))


class GraphValues(Values):
    """The words of a dataflow graph in one iteration, whatever their predicates."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.ops = graph.by_id
        self._values: dict[int, Polynomial] = {}
        self._firsts: dict[Hashable, Op] = {}
        checkpoint()
        for op in graph.ops:
            value = self.value(op.operands[0]) if op.opcode in COPIES else self._computed(op, self.value)
            self._values[op.id] = self.unknown(self._first_like(op).ref) if value is None else value

    def value(self, operand: Operand) -> Polynomial:
        if isinstance(operand, Ref) and not operand.distance and operand.id in self._values:
            return self._values[operand.id]
        return number(operand.signed) if isinstance(operand, Const) else self.unknown(operand)

    def address(self, access: Op) -> Polynomial:
        address = self._address(access, self.value)
        return self._unknown_address(access) if address is None else address

    def _first_like(self, op: Op) -> Op:
        """Give the first op that computes the same word."""
        if not is_pure(op):
            return op
        return self._firsts.setdefault((op.opcode, op.type, op.strides, *map(self._original, op.operands)), op)

    def _original(self, operand: Operand) -> Operand:
        while isinstance(operand, Ref) and not operand.distance and self.ops[operand.id].opcode in COPIES:
            operand = self.ops[operand.id].operands[0]
        return operand


def is_small(polynomial: Polynomial) -> bool:
    return len(polynomial.terms) <= _MOST_TERMS and polynomial.degree <= _MOST_DEGREE


def _arithmetic(op: Op, read: Reader) -> Polynomial | None:
    match op.opcode, op.operands:
        case "add", [a, b]:
            return read(a) + read(b)
        case "sub", [a, b]:
            return read(a) - read(b)
        case "mul", [a, b]:
            return read(a) * read(b)
        case "mul_add", [a, b, c]:
            return read(a) * read(b) + read(c)
        case "shl", [a, Const(amount)]:
            return read(a) * (1 << min(amount, 32))
        case "byte_address", [word, offset]:
            return read(offset) + read(word) * WORD_BYTES
        case opcode, [a] if (opcode == "mov" or opcode in RESIZES) and bits(a.type) >= 32:
            return read(a)
    return None
