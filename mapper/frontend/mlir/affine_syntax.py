"""Parse affine maps and sets, and keep them as they are written."""

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir.affine import AffineBinaryOpExpr, AffineConstantExpr, AffineExpr, AffineMap
from xdsl.ir.affine import AffineBinaryOpKind as Kind
from xdsl.ir.affine.affine_set import AffineConstraintExpr, AffineConstraintKind
from xdsl.parser import AffineParser, UnresolvedOperand
from xdsl.utils.mlir_lexer import MLIRToken

from mapper.frontend.mlir.syntax import Syntax

Variable = Callable[[], AffineExpr | None]  # parses a dimension or a symbol, if one comes next
_KINDS = {"+": Kind.Add, "*": Kind.Mul, "floordiv": Kind.FloorDiv, "ceildiv": Kind.CeilDiv, "mod": Kind.Mod}


class VerbatimParser(AffineParser):
    """xDSL's parser without its simplification, which refuses a product with a symbol."""

    def _create_binop_expr(self, lhs: AffineExpr, rhs: AffineExpr, binop: MLIRToken) -> AffineExpr:
        return _difference(lhs, rhs) if binop.text == "-" else AffineBinaryOpExpr(_KINDS[binop.text], lhs, rhs)

    def _parse_primary(self, variable: Variable) -> AffineExpr:
        if self.parse_optional_punctuation("-"):
            return _negated(self._parse_primary(variable))
        return super()._parse_primary(variable)

    def _parse_affine_space(self) -> tuple[list[str], list[str]]:
        dimensions, symbols = super()._parse_affine_space()
        if len({*dimensions, *symbols}) < len(dimensions) + len(symbols):
            self.raise_error("a dimension or a symbol is named twice")
        return dimensions, symbols

    def _parse_affine_constraint(self, variable: Variable) -> AffineConstraintExpr:
        """Parse a constraint such as `d0 <= s0`, and give it as a comparison with 0."""
        left = self._parse_affine_expr(variable)
        mark = next((mark for mark in "><=" if self.parse_optional_characters(mark)), None)
        if mark is None or not self.parse_optional_characters("="):
            self.raise_error("'>=', '<=' or '==' expected")
        right = self._parse_affine_expr(variable)
        kind = AffineConstraintKind.eq if mark == "=" else AffineConstraintKind.ge
        excess = _difference(right, left) if mark == "<" else _difference(left, right)
        return AffineConstraintExpr(kind, excess, AffineConstantExpr(0), canonicalize=False)


class InlineMap:
    """A map that names its operands in place, as in `%i + symbol(%n)`. Each mention becomes a dimension."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax, self.names = syntax, list[UnresolvedOperand]()

    def expression(self) -> AffineExpr:
        return VerbatimParser(self.syntax.parser._parser_state)._parse_affine_expr(self._variable)

    def finish(self, key: str, results: Sequence[AffineExpr]) -> None:
        self.syntax.attributes[key] = AffineMapAttr(AffineMap(len(self.names), 0, tuple(results)))
        self.syntax.indices(self.names)

    def _variable(self) -> AffineExpr | None:
        if self.syntax.has("symbol"):
            with self.syntax.parser.in_parens():
                self.names.append(self.syntax.name())
        elif name := self.syntax.parser.parse_optional_unresolved_operand():
            self.names.append(name)
        else:
            return None
        return AffineExpr.dimension(len(self.names) - 1)


def _difference(a: AffineExpr, b: AffineExpr) -> AffineExpr:
    return AffineBinaryOpExpr(Kind.Add, a, _negated(b))


def _negated(term: AffineExpr) -> AffineExpr:
    if isinstance(term, AffineConstantExpr):
        return AffineConstantExpr(-term.value)
    return AffineBinaryOpExpr(Kind.Mul, term, AffineConstantExpr(-1))
