"""Translate one op of Neura IR: its type, its opcode, and its operands with the folded constants put back."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from operator import mul

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation

from mapper.frontend.attributes import Attributes
from mapper.frontend.mlir.arithmetic import strict_extreme
from mapper.frontend.mlir.neura_types import check_types, is_unsigned, typed_opcode, wanted_type
from mapper.frontend.mlir.operations import attributes_of, integer_of, integers_in, text_of
from mapper.frontend.mlir.statics import Statics
from mapper.frontend.mlir.types import Types, layout_of
from mapper.ir.opcodes import CALL, MARKS, OPCODES, PHIS, TERMINATORS, address_terms, callee, is_access, is_opcode
from mapper.ir.ops import Const, Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import BYTE_POINTER, I1, I32, POINTER, VOID, WORD_BYTES, Type, from_float, is_float, is_pointer
from mapper.support.errors import InputError, suggestion

_KINDS = {"icmp": "cmpType", "fcmp": "cmpType", "cast": "cast_type"}
_CASTS = {
    "i2f": "sitofp",
    "f2i": "fptosi",
    "bool2i": "extui",
    "bool_to_int": "extui",
    "bool2f": "uitofp",
    "extsi": "i32_to_i64",
    "trunci": "trunc",
}
_TO_TRUTH = {"i2bool": "icmp_ne", "f2bool": "fcmp_une"}
_OTHER_NAMES = {
    **{f"fcmp_{test}": f"fcmp_o{test}" for test in ("eq", "lt", "le", "gt", "ge")},
    "fcmp_ne": "fcmp_une",
    **{f"cast_{kind}": opcode for kind, opcode in _TO_TRUTH.items()},
}
_NOT_NEURAS = {*TERMINATORS, *MARKS, "assert"}
_SIGNED_CASTS = ("sitofp", "fptosi", "extsi")
_FOLDED = re.compile(r"(?:(lhs_|constant_|)|(rhs_)|operand_([0-9]{1,2})_)value")
_READ = ("latency", "predicate", "strides", "cmpType", "cast_type", "nan_semantic", "lhs_value", "rhs_value")
_DEFAULTS = {"latency": 1, "is_volatile": 0}
_OF_MAPPINGS = ("dfg_id", "mapping_locs", "ordered_after")  # a new mapping replaces these
_REDUNDANT = ("operandSegmentSizes", "return_type", "yield_type", "is_iter_arg_init")  # the op's own text says as much


class OpReader:
    def __init__(self, types: Types, statics: Statics) -> None:
        self.types, self.statics, self.attributes = types, statics, Attributes()
        self.named: dict[str, Operand] = {}  # what "%arg0" and "%input0" stand for
        self.unsigned: set[Operand] = set()  # the arguments of a `ui` type

    def read(self, source: Operation, id: int, routed: list[Operand], line: int) -> Op:
        """Make the op for `source`. `routed` are its operands that are values, and not folded into attributes."""
        attributes = attributes_of(source)
        opcode = _opcode(source)
        if len(source.results) != OPCODES[opcode].yields:
            raise InputError(f"{source.name} has {int(OPCODES[opcode].yields)} results, not {len(source.results)}")
        type = self.types.of(source.results[0].type) if source.results else VOID
        layout = layout_of(source.results[0].type) if opcode in (*PHIS, "sel") else None
        if layout and not layout.is_plain:
            raise InputError(f"{source.name} would lose the strides of {source.results[0].type}")
        operands = self._unfolded(opcode, attributes, routed, type)
        from_unsigned = any(map(is_unsigned, source.operand_types)) or not self.unsigned.isdisjoint(operands)
        to_unsigned = any(map(is_unsigned, source.result_types))
        if text_of(source, "cast_type") in _TO_TRUTH:
            operands += [Const(0, each.type) for each in operands[:1]]
        if text_of(source, "cast_type") in _SIGNED_CASTS:
            from_unsigned = to_unsigned = False
        opcode = typed_opcode(opcode, operands, type, from_unsigned, to_unsigned)
        check_types(opcode, operands, type)
        self.attributes.time(opcode, integer_of(source, "latency"), line)
        op = _sized(source, Op(id, opcode, tuple(operands), type, line))
        read = [*_READ, *filter(_FOLDED.fullmatch, attributes)]
        if callee(opcode):
            read.append("callee")
        if op.size:
            read += ["size", "align"]
        self.note_unread(source, read, line)
        if "strides" in attributes:
            return replace(op, strides=_given_strides(op, attributes["strides"]))
        if opcode in ("load_indexed", "store_indexed"):
            base, *indices = operands[1:] if opcode == "store_indexed" else operands
            return replace(op, strides=_strides(base.type, len(indices)))
        return op

    def with_global_shape(self, op: Op, base: Operand) -> Op:
        """Give a gep the strides of a global, if `base` is the address of one."""
        if op.opcode != "gep" or op.strides or not isinstance(base, Const):
            return op
        return replace(op, strides=self.statics.strides(base.symbol, len(op.operands) - 1))

    def note_unread(self, source: Operation, read: Sequence[str], line: int) -> None:
        """Account for each attribute that is not among those `read`."""
        attributes = attributes_of(source)
        if integer_of(source, "predicate") == 0:
            raise InputError("a value whose 'predicate' is false is not supported")
        for key in attributes:
            is_default = key in _DEFAULTS and integer_of(source, key) == _DEFAULTS[key]
            if key not in (*read, *_OF_MAPPINGS, *_REDUNDANT) and not is_default:
                self.attributes.note_unread(key, read, line)

    def constant(self, attribute: Attribute | None, type: Type) -> Operand:
        """Read a folded number, global or argument. `type` is the type that its user wants, if that is known."""
        match attribute:
            case builtin.IntegerAttr() if not is_float(type):
                own = POINTER if str(attribute.type) == "ui32" else self.types.of(attribute.type)
                return const(attribute.value.data & 1 if own == I1 else attribute.value.data, type or own)
            case builtin.FloatAttr() | builtin.IntegerAttr() if not type or is_float(type):
                type = type or self.types.of(attribute.type)
                return Const(from_float(attribute.value.data, type), type)
            case builtin.SymbolRefAttr():
                return self.statics.address_of(attribute.string_value())
            case builtin.StringAttr() if attribute.data.startswith("@"):
                return self.statics.address_of(attribute.data[1:])
            case builtin.StringAttr() if attribute.data in self.named:
                return self.named[attribute.data]
        raise InputError(f"{attribute} is neither a number of the right type nor one of the function's arguments")

    def _unfolded(
        self, opcode: str, attributes: dict[str, Attribute], routed: list[Operand], type: Type
    ) -> list[Operand]:
        """Put the constants that Neura has folded into attributes back among the operands."""
        folded = {}
        for key, value in attributes.items():
            if found := _FOLDED.fullmatch(key):
                position = 1 if found[2] else int(found[3] or 0)
                if position in folded:
                    raise InputError(f"operand {position} is given twice, the second time as '{key}'")
                folded[position] = value
        operands = list(routed)
        for position, value in sorted(folded.items()):
            if position > len(operands):
                raise InputError(f"a constant is given for operand {position}, but operand {len(operands)} is missing")
            operands.insert(position, self.constant(value, VOID))
        numbers = [position for position in folded if isinstance(operands[position], Const)]
        types = [VOID if position in numbers else each.type for position, each in enumerate(operands)]
        for position in numbers:
            operands[position] = self.constant(folded[position], wanted_type(opcode, position, types, type))
        return operands


def added(emit: Builder, source: Operation, op: Op) -> Operand:
    """Emit the op that was read from `source`, and give its value. Where a NaN must win, that takes several ops."""
    if op.opcode == "byte_address":  # mapper prints this between its steps, but a source has no such op
        word, offset = op.operands
        start = emit("mul", emit.convert(word, I32), WORD_BYTES)
        return emit.element(emit.convert(start, BYTE_POINTER), offset)
    if text_of(source, "nan_semantic").endswith("imum") and op.opcode in ("fmax", "fmin"):
        return strict_extreme(op.opcode == "fmax", emit, *op.operands)
    return emit.add(op)


def _opcode(op: Operation) -> str:
    short = op.name.removeprefix("neura.")
    if short == "call":
        short = CALL + text_of(op, "callee")
    elif short in _KINDS:
        kind = text_of(op, _KINDS[short])
        short = "cast" if short == "cast" and kind in ("indexCast", "") else f"{short}_{_CASTS.get(kind, kind)}"
    short = _OTHER_NAMES.get(short, short)
    if short.startswith("v"):
        raise InputError(f"a vector op ({op.name}) cannot be mapped")
    if (kind := text_of(op, "nan_semantic")) not in ("", f"{short[1:]}num", f"{short[1:]}imum"):
        raise InputError(f"{op.name} has no nan_semantic '{kind}'")
    if not is_opcode(short) or short in _NOT_NEURAS:
        raise InputError(f"the op 'neura.{short}' is not supported{suggestion(short, OPCODES.keys() - _NOT_NEURAS)}")
    return short


def _sized(source: Operation, op: Op) -> Op:
    """Give an access through a byte pointer, as mapper prints it, its width. No op may take bytes for words."""
    if not is_access(op):
        pointers = {each.type == BYTE_POINTER for each in (op, *op.operands) if is_pointer(each.type)}
        if len(pointers) > 1 and op.opcode != "byte_address":
            raise InputError(f"this {op.opcode} mixes a pointer that counts bytes with one that counts words")
        return op
    size, align = integer_of(source, "size"), integer_of(source, "align")
    if address_terms(op)[0][0].type != BYTE_POINTER:
        if size is not None:
            raise InputError(f"this {op.opcode} has a size, but its pointer counts words")
        return op
    if op.opcode not in ("load", "store") or size is None or align is None or not 1 <= size <= 16 or align < 1:
        raise InputError("a pointer that counts bytes needs a load or a store with a size of 1 to 16 and an align")
    return replace(op, size=size, align=align)


def _given_strides(op: Op, attribute: Attribute) -> tuple[int, ...]:
    strides, is_indexed = integers_in(attribute, "strides"), op.opcode.endswith(("_indexed", "gep"))
    if not is_indexed or len(strides) != len(address_terms(op)) - 1 or min(strides, default=0) < 0:
        raise InputError("strides lists a whole number for each index, on gep, load_indexed and store_indexed only")
    return tuple(strides)


def _strides(base: Type, indices: int) -> tuple[int, ...]:
    """Give the strides that a memref's type tells, if it has every dimension but the first."""
    sizes = re.findall(r"([0-9]+|\?)x", base)[1:] if is_pointer(base) else []
    if indices < 2 or len(sizes) != indices - 1 or "?" in sizes:
        return ()
    return tuple(accumulate(map(int, reversed(sizes)), mul, initial=1))[::-1]
