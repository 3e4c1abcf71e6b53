"""Refuse what cannot be mapped at all, by its own name and with advice."""

from collections.abc import Iterable, Mapping

from xdsl.dialects.builtin import MemRefType, VectorType
from xdsl.ir import Operation

from mapper.frontend.mlir.neura_syntax import STEERING
from mapper.frontend.mlir.operations import arguments, text_of
from mapper.frontend.mlir.types import payload
from mapper.support.errors import InputError, suggestion

_TO_LOOPS = "bufferize the module and lower it to loops, as --convert-linalg-to-affine-loops does"
_ADVICE = {
    **dict.fromkeys(("linalg", "tosa", "tensor", "torch", "stablehlo", "bufferization"), _TO_LOOPS),
    "llvm": "lower it to the neura dialect, or give the C or LLVM IR",
}
_STEERS = {f"neura.{name}" for name in STEERING.split()}


def unknown_op(name: str, known: Iterable[str]) -> str:
    dialect, _, short = name.partition(".")
    if "vector" in name or (dialect == "neura" and short.startswith("v")):
        return f"a vector op ({name}) cannot be mapped"
    if dialect == "neura":
        return f"'{name}' has no syntax of its own; write it in the generic form, with its name in quotes"
    near = suggestion(short, (each.partition(".")[2] for each in known if each.startswith(f"{dialect}.")))
    return f"the op '{name}' cannot be mapped" + (f"; {_ADVICE[dialect]}" if dialect in _ADVICE else near)


def refuse_modes(root: Operation, lines: Mapping[Operation, int]) -> None:
    """Refuse Neura's steering mode and vectors before any op is read, so that no op nearby gets the blame."""
    ops = list(root.walk())
    steers = [op for op in ops if op.name in _STEERS] or [x for x in ops if "steer" in text_of(x, "dataflow_mode")]
    if steers:
        named = f" ({steers[0].name})" if steers[0].name in _STEERS else ""
        cause = f"steering mode{named} cannot be mapped; give the IR from before it was steered"
        raise InputError(cause, line=lines.get(steers[0], 0))
    for op in ops:
        for type in (payload(value.type) for value in (*op.results, *arguments(op))):
            element = type.element_type if isinstance(type, MemRefType) else type
            if isinstance(element, VectorType):
                raise InputError(f"a vector ({element}) cannot be mapped", line=lines.get(op, 0))
