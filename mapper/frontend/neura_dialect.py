"""The Neura ops that have a syntax of their own, for xDSL's parser. The rest are read in generic form."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.ir import Attribute, Block, Dialect, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    var_operand_def,
    var_result_def,
    var_successor_def,
)
from xdsl.parser import Parser, UnresolvedOperand


@irdl_attr_definition
class DataType(ParametrizedAttribute, TypeAttribute):
    name = "neura.data"
    payload: Attribute
    predicate: Attribute


class Syntax:
    """Reads one op, and collects its parts."""

    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.operands: list[SSAValue] = []
        self.results: list[Attribute] = []
        self.successors: list[Block] = []
        self.attributes: dict[str, Attribute] = {}

    def conversion(self) -> None:
        """%a, %b {..} : T, T -> T"""
        self._typed(self._names())
        self._result("->")

    def reserve(self) -> None:
        """{..} : T"""
        self._result(":")

    def ctrl_mov(self) -> None:
        """%value -> %reserve {..} : T T"""
        names = [self.parser.parse_unresolved_operand()]
        self.parser.parse_punctuation("->")
        names.append(self.parser.parse_unresolved_operand())
        self._then(":")
        self._resolve(names, [self.parser.parse_type(), self.parser.parse_type()])

    def sink(self) -> None:
        """%a : T {..}, each part optional"""
        self._typed(self._names())
        self._dictionary()

    def extreme(self) -> None:
        """<"maxnum">(%a, %b : T) {..} : T -> T, without %b if it is folded"""
        with self.parser.in_angle_brackets():
            self.attributes["nan_semantic"] = StringAttr(self.parser.parse_str_literal())
        self.parser.parse_punctuation("(")
        first, *second = self._names() or self.parser.raise_error("Expected an operand")
        self._typed(second)
        self._then(")", ":")
        self.operands.insert(0, self.parser.resolve_operand(first, self.parser.parse_type()))
        self._result("->")

    def load_indexed(self) -> None:
        """%base[%i, %j : T, T] T {..} : T, without the base and its type if it is folded"""
        self._element()
        self._result(":")

    def store_indexed(self) -> None:
        """%value to %base[%i : T] T {..} : T"""
        value = self.parser.parse_optional_unresolved_operand()
        self.parser.parse_keyword("to")
        has_base = self._element()
        self._then(":")
        type = self.parser.parse_type()
        if value and "lhs_value" not in self.attributes:
            self.operands.insert(0, self.parser.resolve_operand(value, type))
        elif value and not has_base and "rhs_value" not in self.attributes:
            # With its value folded, Neura prints what is left one place too early.
            self.operands.insert(0, self.parser.resolve_operand(value, type))

    def br(self) -> None:
        """%a, %b : T, T to ^bb"""
        self._typed(self._names())
        self.parser.parse_keyword("to")
        self.successors.append(self.parser.parse_successor())
        self._dictionary()

    def cond_br(self) -> None:
        """%c : i1 then %a : T to ^bb else %b : T to ^bb"""
        self._typed([self.parser.parse_unresolved_operand()])
        self.parser.parse_keyword("then")
        self.br()
        self.attributes["taken"] = IntegerAttr(len(self.operands) - 1, 32)
        self.parser.parse_keyword("else")
        self.br()

    def refused(self) -> None:
        self.parser.raise_error("this op is not supported; give the kernel as a func.func in predicate mode")

    def _element(self) -> bool:
        base = self.parser.parse_optional_unresolved_operand()
        self.parser.parse_punctuation("[")
        self._typed(self._names())
        self.parser.parse_optional_punctuation(":")  # all that is left of the list without indices
        self.parser.parse_punctuation("]")
        if base:
            self.operands.insert(0, self.parser.resolve_operand(base, self.parser.parse_type()))
        return base is not None

    def _names(self) -> list[UnresolvedOperand]:
        parser = self.parser
        return (
            parser.parse_optional_undelimited_comma_separated_list(
                parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
            )
            or []
        )

    def _typed(self, names: list[UnresolvedOperand]) -> None:
        if names:
            self._then(":")
            types = self.parser.parse_comma_separated_list(self.parser.Delimiter.NONE, self.parser.parse_type)
            self._resolve(names, types)

    def _resolve(self, names: list[UnresolvedOperand], types: Sequence[Attribute]) -> None:
        self.operands += self.parser.resolve_operands(names, types, self.parser.pos)

    def _result(self, punctuation: str) -> None:
        self._then(punctuation)
        self.results.append(self.parser.parse_type())

    def _then(self, *punctuation: str) -> None:
        for mark in punctuation:
            self._dictionary()
            self.parser.parse_characters(mark)

    def _dictionary(self) -> None:
        more = self.parser.parse_optional_attr_dict()
        for key in more.keys() & self.attributes.keys():
            self.parser.raise_error(f"the attribute '{key}' stands twice")
        self.attributes |= more


class _NeuraOp(IRDLOperation):
    SYNTAX: ClassVar[Callable[[Syntax], None]]

    inputs = var_operand_def()
    outputs = var_result_def()
    targets = var_successor_def()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        parts = Syntax(parser)
        cls.SYNTAX(parts)
        return cls.create(
            operands=parts.operands,
            result_types=parts.results,
            attributes=parts.attributes,
            successors=parts.successors,
        )


_SYNTAX: dict[Callable[[Syntax], None], str] = {
    Syntax.conversion: "phi_start grant_predicate sext zext alloca",
    Syntax.reserve: "reserve",
    Syntax.ctrl_mov: "ctrl_mov",
    Syntax.sink: "return_value return_void yield",
    Syntax.extreme: "fmax fmin",
    Syntax.load_indexed: "load_indexed",
    Syntax.store_indexed: "store_indexed",
    Syntax.br: "br",
    Syntax.cond_br: "cond_br",
    Syntax.refused: "kernel counter extract_predicate true_steer false_steer carry invariant merge",
}

NEURA = Dialect(
    "neura",
    [
        irdl_op_definition(type(name, (_NeuraOp,), {"name": f"neura.{name}", "SYNTAX": syntax}))
        for syntax, names in _SYNTAX.items()
        for name in names.split()
    ],
    [DataType],
)
