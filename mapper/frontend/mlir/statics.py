"""The kernel's own memory: globals, constant tensors and the arrays that it allocates."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate
from operator import mul

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation

from mapper.frontend.image import ImageBuilder
from mapper.frontend.mlir.arithmetic import number
from mapper.frontend.mlir.operations import attributes_of, text_of
from mapper.frontend.mlir.parameters import Parameters
from mapper.frontend.mlir.text import Module
from mapper.frontend.mlir.types import Types, array_layout, resource_numbers
from mapper.ir.ops import Arg, Const
from mapper.ir.printer import OWN_WORDS
from mapper.ir.types import F64, Type, bits, to_float, wrap
from mapper.support.errors import InputError

_GLOBALS = ("llvm.mlir.global", "memref.global")
_BLANK = {"llvm.mlir.zero", "llvm.mlir.undef", "llvm.return"}
_SCALAR = r"[if]\d+|ptr"


class Statics:
    def __init__(self, module: Module, types: Types, parameters: Parameters, base: int) -> None:
        self.module, self.types, self.parameters, self.image = module, types, parameters, ImageBuilder(base)
        self._globals = {text_of(op, "sym_name"): op for op in module.root.walk() if op.name in _GLOBALS}
        self._addresses: dict[str, Const | Arg] = {}
        self._sizes: dict[str, list[int]] = {}  # of the globals that are arrays of numbers
        self._valueless: list[str] = []

    def restore(self, function: Operation) -> None:
        """Take over the words that mapper has printed with a function. They stay where its constants point to."""
        listing = attributes_of(function).get(OWN_WORDS)
        if listing is None:
            return
        entries = listing.data if isinstance(listing, builtin.DictionaryAttr) else {}
        match entries.get("base"), entries.get("count"), entries.get("values"):
            case builtin.IntegerAttr() as base, builtin.IntegerAttr() as count, builtin.StringAttr(data=values):
                first, length, words = base.value.data, count.value.data, values.split()
            case _:
                raise InputError(f"{OWN_WORDS} needs the whole numbers 'base' and 'count', and the string 'values'")
        if not all(re.fullmatch("[0-9]{1,300}", word) for word in words) or len(words) > length:
            raise InputError(f"the values of {OWN_WORDS} must be at most {length} unsigned decimal numbers")
        if not 0 < first < 2**31:
            raise InputError(f"the base of {OWN_WORDS} must lie between 1 and {2**31 - 1}, but is {first}")
        self.image = ImageBuilder(first)
        self.image.add(OWN_WORDS, length, [int(word) for word in words])

    def memref_type(self, symbol: str) -> Attribute | None:
        """Give the type that a `memref.global` of this name declares."""
        declaration = self._globals.get(symbol)
        return attributes_of(declaration).get("type") if declaration else None

    def address_of(self, symbol: str, type: Attribute | None = None) -> Const | Arg:
        """Give a global's address. `type` is that of the memref which is asked for, if it is one."""
        if symbol in self._addresses:
            return self._addresses[symbol]
        if declaration := self._globals.get(symbol):
            self.module.refuse_twin(declaration)
            with self.module.at(declaration):
                self._addresses[symbol] = self._global(symbol, declaration)
        elif self._globals:
            raise InputError(f"the global @{symbol} is undefined")
        else:  # a function that was cut out of its module
            meaning = f"the address of @{symbol}, which the file does not declare"
            declared = None if type is None else self.types.declared(type)
            self._addresses[symbol] = self.parameters.further(self.types.pointer, declared, meaning)
        return self._addresses[symbol]

    def array(self, name: str, type: Attribute, value: Attribute | None = None) -> Const | Arg:
        """Lay out an array of a known size, and give its address. Without a value it starts as zeros."""
        layout = array_layout(type)
        element, own = self.types.of(layout.element), self.types.of(type)
        if None in layout.sizes or not layout.is_plain:
            raise InputError(f"{type} has no fixed place: its size must be known, and it can have no layout")
        size = math.prod(size or 0 for size in layout.sizes)
        if isinstance(value, builtin.DenseResourceAttr) and value.resource_handle.data not in self.module.resources:
            meaning = f"{name}, the {type} whose values the file leaves out"
            return self.parameters.further(own, self.types.declared(type), meaning)
        if name in self.image.addresses:
            name += f"#{len(self.image.addresses)}"
        words = self._words(name, element, value, str(layout.element))
        if value is not None and len(words) != size:
            raise InputError(f"{type} has {size} elements, but is given {len(words)}")
        width = self.types.size(element)
        if not width:
            return Const(self.image.add(name, size, words).value, own, name)
        address = self.image.reserve(name, size * width)
        self.image.write(name, b"".join(word.to_bytes(width, "little") for word in words))
        return address

    def strides(self, symbol: str, indices: int) -> tuple[int, ...]:
        """Give the strides of a gep from a global's address, whose first index counts whole globals."""
        sizes = self._sizes.get(symbol, [])
        strides = list(accumulate(reversed(sizes), mul, initial=1))[::-1]
        return tuple(strides[:indices]) if 1 < indices <= len(strides) else ()

    def notes(self) -> Iterator[str]:
        for symbol in self._valueless:
            place = self.image.addresses[symbol].value
            yield f"The global @{symbol} has no value in this file. It lies from word {place}, and starts as zeros."

    def _global(self, symbol: str, op: Operation) -> Const | Arg:
        attributes = attributes_of(op)
        value = attributes.get("value", attributes.get("initial_value"))
        value = None if isinstance(value, builtin.UnitAttr) else value
        steps = {each.name for region in op.regions for each in region.walk()}
        if value is None and not steps <= _BLANK:
            raise InputError(f"the global @{symbol} has no plain value; give the C or LLVM IR instead")
        if op.name == "memref.global":
            address = self.array(symbol, attributes.get("type", builtin.NoneAttr()), value)
        elif self.types.counts_bytes:
            raise InputError(f"the global @{symbol} is no memref")
        else:
            address = self._llvm_global(symbol, str(attributes.get("global_type")), value)
        if value is None and "llvm.mlir.zero" not in steps and isinstance(address, Const):
            self._valueless.append(address.symbol)
        return address

    def _llvm_global(self, symbol: str, type: str, value: Attribute | None) -> Const:
        if shape := re.fullmatch(r"((?:(?:!llvm\.)?array<\d+ x )*)(i[1-9]\d{0,2}|f32|f64)>*", type):
            self._sizes[symbol] = sizes = [int(size) for size in re.findall(r"\d+", shape[1])]
            return self.image.add(symbol, math.prod(sizes), self._words(symbol, shape[2], value))
        if value is not None or not (size := _scalars(type)):
            raise InputError(f"the global @{symbol} is not an array of numbers; give the C or LLVM IR instead")
        return self.image.add(symbol, size)

    def _words(self, name: str, element: Type, value: Attribute | None, written: str = "") -> list[int]:
        """Give an array's elements. `written` is their type as the file spells it, which a resource's bytes follow."""
        numbers: list[float] = []
        match value:
            case builtin.DenseIntOrFPElementsAttr():
                numbers = [each for each in value.iter_values() if not isinstance(each, tuple)]
            case builtin.DenseResourceAttr() if digits := self.module.resources.get(value.resource_handle.data):
                stored = resource_numbers(digits, 8 if written in ("index", F64) else -(-bits(element) // 8))
                if written != F64 or element == F64:
                    return [wrap(each, element) for each in stored]
                numbers = [to_float(wrap(each, F64), F64) for each in stored]
            case builtin.IntegerAttr() | builtin.FloatAttr():
                numbers = [value.value.data]
            case builtin.StringAttr():
                numbers = list(value.data.encode())
            case builtin.BytesAttr():
                numbers = list(value.data)
            case _ if value is not None:
                raise InputError(f"the value of the global @{name} cannot be read; give the C or LLVM IR instead")
        return [number(each, element).value for each in numbers]


def _scalars(type: str) -> int:
    """Count the scalars that a type of the LLVM dialect holds, at any depth."""
    total, counts = 0, [1]
    for length, scalar, mark in re.findall(rf'"[^"]*"|array<(\d+) x|\b({_SCALAR})\b|([<>])', type):
        if length or mark == "<":
            counts.append(counts[-1] * int(length or 1))
        elif mark:
            counts.pop()
        elif scalar:
            total += counts[-1]
    return total
