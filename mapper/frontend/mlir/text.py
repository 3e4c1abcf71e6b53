"""Parse MLIR text with xDSL, and keep each op's line."""

import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Any

from xdsl.context import Context
from xdsl.dialects import builtin, get_all_dialects
from xdsl.dialects.func import Func, FuncOp
from xdsl.ir import Dialect, Operation, SSAValue
from xdsl.ir.affine import AffineMap, AffineSet
from xdsl.parser import AttrParser, ForwardDeclaredValue, Parser
from xdsl.traits import OpTrait
from xdsl.utils.exceptions import MultipleSpansParseError, ParseError

from mapper.frontend.brackets import depth_after
from mapper.frontend.mlir import control_syntax, neura_syntax, standard_syntax
from mapper.frontend.mlir.affine_syntax import VerbatimParser
from mapper.frontend.mlir.excerpt import STRING, excerpt
from mapper.frontend.mlir.operations import text_of
from mapper.frontend.mlir.refusals import unknown_op
from mapper.frontend.mlir.syntax import Syntax
from mapper.support import limits
from mapper.support.deadline import OutOfTime, checkpoint
from mapper.support.errors import InputError

_SYNTAX = neura_syntax.SYNTAX | standard_syntax.SYNTAX | control_syntax.SYNTAX
_XDSL_OPS = {"builtin.module", "func.func", "func.call", "func.return", "llvm.mlir.global"}
# xDSL reads these ops as MLIR prints them. For the others it lacks the syntax, or one of its forms, so we have our own.
_LEFT_TO_XDSL = {
    *("arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended", "math.fpowi"),
    *("cf.br", "cf.cond_br", "llvm.br", "llvm.cond_br", "llvm.mlir.constant"),
    *("memref.alloc", "memref.alloca", "memref.load", "memref.store", "tensor.extract"),
    *("memref.subview", "memref.reinterpret_cast", "tensor.extract_slice", "scf.condition", "scf.index_switch"),
}
_HEX = re.compile(r'<\s*+"0x([0-9A-Fa-f]*+)"\s*+>')
_OPS = r"(?<![!#])\b(?:neura\.(?!data_mov)|(?:affine|scf|cf|arith|math|memref|tensor|taskflow|func)\.)\w"


@dataclass(frozen=True)
class Module:
    root: builtin.ModuleOp
    lines: dict[Operation, int]
    names: dict[SSAValue, str]  # as the text spells them, without the `%`
    resources: dict[str, str]  # in hex, by name
    wanted: str | None  # the function or task to read

    @cached_property
    def functions(self) -> dict[str, FuncOp]:
        """The functions that have a body, by name."""
        found = (op for op in self.root.walk() if isinstance(op, FuncOp) and op.regions and op.regions[0].blocks)
        return {text_of(op, "sym_name"): op for op in found}

    @cached_property
    def _firsts(self) -> dict[tuple[str, str], Operation]:
        found = [op for op in self.root.walk() if not isinstance(op, FuncOp) or any(x.blocks for x in op.regions)]
        return {(op.name, text_of(op, "sym_name")): op for op in reversed(found)}

    def refuse_twin(self, last: Operation) -> None:
        """Refuse the last definition of a symbol if there is an earlier one, in whichever module of the file."""
        if (first := self._firsts[last.name, name := text_of(last, "sym_name")]) is not last:
            cause = f"@{name} is defined twice, first in line {self.lines.get(first, 0)}"
            raise InputError(cause, line=self.lines.get(last, 0))

    @contextmanager
    def at(self, op: Operation) -> Iterator[int]:
        """Give the op's line to each error that is raised inside the `with` block and has none."""
        line = self.lines.get(op, 0)
        try:
            yield line
        except InputError as error:
            raise InputError(error.cause, line=error.line or line) from None


class _Op(Operation):
    """Any op but those in `_XDSL_OPS`. It has no definition, so it holds whatever the text gives it."""

    @classmethod
    def parse(cls, parser: Parser) -> Any:
        if cls.name in _LEFT_TO_XDSL:
            known: dict[str, type[Operation]] = {op.name: op for op in _dialect(cls.name).operations}
            return known[cls.name].parse(parser)
        if cls.name not in _SYNTAX:
            start = max(parser.lexer.input.content.rfind(cls.name, 0, parser.pos), 0)
            parser.raise_error(unknown_op(cls.name, [*_SYNTAX, *_LEFT_TO_XDSL]), start, start + 1)
        syntax = Syntax(parser)
        _SYNTAX[cls.name](syntax)
        return cls.create(
            operands=syntax.operands,
            result_types=syntax.results,
            attributes=syntax.attributes,
            successors=syntax.successors,
            regions=syntax.regions,
        )


@lru_cache(maxsize=1024)
def _op_class(name: str) -> type[Operation]:
    return type("Op", (_Op,), {"name": name, "traits": frozenset[OpTrait]()})


class _Element(Parser._TensorLiteralElement):
    def to_type(self, parser: AttrParser, type: Any) -> Any:
        """Read a float in hex, as infinities are written, as its bits. xDSL would take it for a whole number."""
        if isinstance(type, builtin.Float32Type | builtin.Float64Type) and "0x" in self.span.text:
            return struct.unpack(type.format, self.to_int(parser).to_bytes(type.size, "little"))[0]
        return super().to_type(parser, type)


class _Parser(Parser):
    _TensorLiteralElement = _Element

    def __init__(self, context: Context, text: str) -> None:
        super().__init__(context, text)
        self.text, self.lines = text, dict[Operation, int]()
        self.names: dict[SSAValue, str] = {}
        self.line, self._counted, self._elements = 1, 0, 0

    def parse_operation(self) -> Operation:
        checkpoint()
        self.line += self.text.count("\n", self._counted, self.pos)
        self._counted, line = self.pos, self.line
        op = super().parse_operation()
        self.lines[op] = line
        return op

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Any) -> None:
        """Keep a value's name as it is written. xDSL would keep `%a_1` and `%a_2` both as `a`."""
        super()._register_ssa_definition(name, values, span)
        self.names.update(dict.fromkeys(values, name))

    def _get_op_by_name(self, name: str) -> type[Operation]:
        for known in (name, f"func.{name}", f"builtin.{name}"):
            if name not in _SYNTAX and known in _XDSL_OPS:
                return super()._get_op_by_name(known)
        return _op_class(name)

    def parse_affine_map(self) -> AffineMap:
        return VerbatimParser(self._parser_state).parse_affine_map()

    def parse_affine_set(self) -> AffineSet:
        return VerbatimParser(self._parser_state).parse_affine_set()

    def _parse_builtin_dense_resource_attr(self) -> builtin.DenseResourceAttr:
        """Parse the attribute without registering its name, which xDSL would keep for as long as the process lives."""
        with self.in_angle_brackets():
            handle = self.parse_identifier_or_str_literal()
        self.parse_punctuation(":")
        if not isinstance(type := self.parse_type(), builtin.ShapedType):
            self.raise_error("a tensor type is expected here")
        return builtin.DenseResourceAttr.from_params(handle, type)

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> builtin.DenseIntOrFPElementsAttr:
        start = self.pos
        if found := _HEX.match(self.text, start):
            self._resume_from(found.end())
            own: Any = type or (self.parse_punctuation(":") and super()._parse_dense_literal_type())
            if own.element_type == builtin.i1:
                bits = _bits(bytes.fromhex(found[1]), prod(self._within_limit(own).get_shape()))
                return builtin.DenseIntOrFPElementsAttr.from_list(own, bits)
            self._resume_from(start)
        return super().parse_dense_int_or_fp_elements_attr(type and self._within_limit(type))

    def _parse_dense_literal_type(self) -> Any:
        return self._within_limit(super()._parse_dense_literal_type())

    def _within_limit(self, type: Any) -> Any:
        """Count a constant's elements against the limit, since one number can stand for any number of them."""
        self._elements += abs(prod(type.get_shape()))
        limits.enforce("the kernel's own data, in words,", self._elements, limits.MEMORY_WORDS, self.line)
        return type


def _bits(data: bytes, count: int) -> list[int]:
    """Unpack values of the type i1. MLIR packs eight into a byte, and xDSL only one."""
    if len(data) == -(-count // 8):
        return [data[n // 8] >> n % 8 & 1 for n in range(count)]
    if len(data) not in (1, count) or set(data) - {0, 1, 255}:
        raise ValueError(f"these {len(data)} bytes are not {count} values of the type i1")
    return [byte & 1 for byte in data] * (count // len(data))


def parse_mlir(text: str, wanted: str | None) -> Module:
    text, blobs, wanted = excerpt(text, wanted)
    _measure(text)
    context = Context(allow_unregistered=True)
    for dialect in (builtin.Builtin, Func, neura_syntax.NEURA):
        context.load_dialect(dialect)
    if "llvm.mlir.global" in text:
        context.load_dialect(_dialect("llvm"))
    parser = None
    try:
        parser = _Parser(context, text)
        return _checked(Module(parser.parse_module(), parser.lines, parser.names, blobs, wanted))
    except ParseError as error:
        raise _located(error, text) from None
    except (InputError, OutOfTime):
        raise
    except Exception as error:  # xDSL lets errors of many types out for malformed attributes
        cause = str(error).strip().split("\n")[0] or type(error).__name__
        raise InputError(f"not valid MLIR: {cause}", line=parser.line if parser else 1) from None


def _checked(module: Module) -> Module:
    """Refuse what xDSL's parser lets through."""
    for op in module.root.walk():
        with module.at(op):
            if any(isinstance(value, ForwardDeclaredValue) for value in op.operands):
                raise InputError(f"{op.name} uses a value that is undefined here")
            is_typed = isinstance(op.properties.get("function_type"), builtin.FunctionType)
            is_named = isinstance(op.properties.get("sym_name"), builtin.StringAttr)
            if isinstance(op, FuncOp) and not (is_typed and is_named):
                raise InputError("a func.func has a sym_name and a function_type")
    return module


def _located(error: ParseError, text: str) -> InputError:
    span = error.refs[0][0] if isinstance(error, MultipleSpansParseError) and error.refs else error.span
    start, cause = min(span.start, len(text.rstrip())), error.msg.strip()
    cause = re.sub(r"Identifier not in space (.*)", r"'\1' is no dimension or symbol here", cause)
    undefined = re.search(r"used but not defined.*?(%[\w$.-]+)", cause)  # noticed only at the end of the text
    if undefined and (use := re.search(re.escape(undefined[1]) + r"(?![\w$.-])", text)):
        start, cause = use.start(), f"the value {undefined[1]} is undefined"
    elif start == len(text.rstrip()):
        cause = f"the text ends too early: {cause}"
    return InputError(cause, line=text.count("\n", 0, start) + 1, column=start - text.rfind("\n", 0, start))


def _dialect(name: str) -> Dialect:
    """Import xDSL's dialect of this name, or of the op with this name. Most inputs need only a few."""
    return get_all_dialects()[name.partition(".")[0]]()


def _measure(text: str) -> None:
    """Refuse too much before the parser, which is slow and recursive, sees it."""
    limits.enforce("the number of ops", len(re.findall(_OPS, text)), limits.OPS)
    depth = 0
    for found in re.finditer(rf'{STRING}|->|[<>]=|[(\[{{<>}}\])"]', text):
        depth = depth_after(found[0], depth)
        if depth > limits.NESTING or found[0] == '"':
            line = text.count("\n", 0, found.start()) + 1
            limits.enforce("the nesting depth", depth, limits.NESTING, line)
            # xDSL's lexer would take exponential time to find this out.
            raise InputError("a string is not closed on its line, or has a bad escape", line=line)
