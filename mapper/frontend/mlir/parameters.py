"""A kernel's arguments: those that it declares, and then those that stand for what the text leaves open."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from mapper.ir.cfg import Function
from mapper.ir.declared import Declared, Interface
from mapper.ir.graph import Graph
from mapper.ir.ops import TRUE, Arg, Const, Op, Operand, Ref
from mapper.ir.rewrite import Builder, needed
from mapper.ir.types import Type
from mapper.support.digraph import Digraph

Code = TypeVar("Code", Function, Graph)


@dataclass(frozen=True)
class _Parameter:
    meaning: str  # as the note says it; empty for one of the function's own
    declared: Declared | None
    name: str = ""
    is_optional: bool = False


class Parameters:
    def __init__(self) -> None:
        self._all: dict[Arg, _Parameter] = {}
        self._kept: list[Arg] = []  # those that `settled` has put into the signature
        self.untested: list[Op] = []  # the assertions that were dropped, since they test no real argument

    def declare(self, type: Type, declared: Declared, name: str, meaning: str = "") -> Arg:
        return self._add(type, _Parameter(meaning, declared, name))

    def further(self, type: Type, declared: Declared | None, meaning: str) -> Arg:
        """Make a value that becomes an argument only if the kernel needs it for more than an assertion."""
        return self._add(type, _Parameter(meaning, declared, is_optional=True))

    def settled(self, code: Code) -> Code:
        """Number the arguments, and put them into the signature."""
        work = {id: op for id, op in code.by_id.items() if op.opcode != "assert"}
        used = {operand for id in needed(work) for operand in work[id].operands}
        self._kept = [each for each, parameter in self._all.items() if not parameter.is_optional]
        self._kept += [each for each, parameter in self._all.items() if parameter.is_optional and each in used]
        unknown = _dependents(code.by_id.values(), self._all.keys() - set(self._kept))
        self.untested = [op for op in code.by_id.values() if op.opcode == "assert" and op.id in unknown]
        final: dict[Operand, Operand] = {each: Const(0, each.type) for each in self._all}
        final |= {each: Arg(n, each.type) for n, each in enumerate(self._kept)}

        def rule(op: Op, _: Builder) -> Op | Operand:
            if op.opcode == "assert" and op.id in unknown:
                return TRUE
            return op.reading(final.get(operand, operand) for operand in op.operands)

        signature = replace(code.signature, parameters=tuple(each.type for each in self._kept))
        return replace(code.rewritten(rule), signature=signature)

    def interface(self, result: Declared | None) -> Interface:
        kept = [self._all[each] for each in self._kept]
        return Interface(tuple(each.name for each in kept), tuple(each.declared for each in kept), result)

    def notes(self) -> Iterator[str]:
        meanings = [self._all[each].meaning for each in self._kept]
        if named := [f"{n} is {meaning}" for n, meaning in enumerate(meanings) if meaning]:
            yield f"Of the kernel's arguments, {'; '.join(named)}."

    def _add(self, type: Type, parameter: _Parameter) -> Arg:
        argument = Arg(len(self._all), type)
        self._all[argument] = parameter
        return argument


def _dependents(ops: Iterable[Op], values: Iterable[Operand]) -> set[int]:
    """Give the ids of the ops that are computed from any of these values."""
    uses = Digraph[Operand](edges=((operand, op.ref) for op in ops for operand in op.operands))
    reached = uses.reachable(value for value in values if value in uses)
    return {value.id for value in reached if isinstance(value, Ref)}
