"""Read constants, and the globals that they point to. A global gets its place in memory when it is first named."""

import operator
import re
from collections.abc import Iterator

from mapper.frontend.image import ImageBuilder
from mapper.frontend.llvm.debug import unescaped
from mapper.frontend.llvm.listing import Listing
from mapper.frontend.llvm.types import ArrayShape, DataLayout, Scalar, Shape, Tokens, member, scalars
from mapper.ir.ops import Const, const
from mapper.ir.original import Global
from mapper.ir.types import BYTE_POINTER, F64, from_float, is_float, to_float, wrap
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError

_ZEROS = ("zeroinitializer", "undef", "poison", "null", "false")
_CASTS = ("ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "trunc")
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "xor": operator.xor}
# The tables that C++ and Rust make for virtual calls. Only such a call, which is refused, would read the addresses in
# them that mapper lacks.
_VIRTUAL_TABLES = ("_ZTV", "_ZTI", "_ZTC", "vtable.")


class Constants:
    def __init__(self, listing: Listing, layout: DataLayout, image: ImageBuilder) -> None:
        self.layout, self.image = layout, image
        self._definitions = {  # each global's linkage, and its type with its value
            unescaped(symbol.strip('"')): (found[1], found[2])
            for symbol, text in listing.variables.items()
            if (found := re.match(r"(.*?)\b(?:global|constant) (.*)", text))
        }
        self.tables = frozenset(  # the globals that never change
            unescaped(symbol.strip('"'))
            for symbol, text in listing.variables.items()
            if (found := re.search(r"\b(global|constant) ", text)) and found[1] == "constant"
        )
        self._placed: dict[str, Global] = {}
        self.pointers: dict[int, Const] = {}  # by their own addresses, the pointers among the globals' first bytes
        self._unfilled: list[str] = []
        self._owner = ""  # the global whose first value is being read

    def read(self, text: str) -> tuple[Const, ...]:
        """Give the scalars of a constant that is written with its type."""
        tokens = Tokens(text)
        shape = self.layout.read(tokens)
        given = {offset: value for offset, _, value in self._parts(tokens, shape, 0)}
        return tuple(given.get(offset, Const(0, scalar.type)) for offset, scalar in scalars(shape))

    def finish(self) -> tuple[Global, ...]:
        """Give each global its first bytes, which may name further globals, and then list them all."""
        while self._unfilled:
            self._owner = name = self._unfilled.pop()
            tokens, data = Tokens(self._definitions[name][1]), bytearray(self._placed[name].size)
            for offset, size, part in self._parts(tokens, self.layout.read(tokens), 0):
                data[offset : offset + size] = part.value.to_bytes(size, "little")
                if part.symbol:
                    self.pointers[self._placed[name].address + offset] = part
            self.image.write(name, bytes(data))
        return tuple(self._placed.values())

    def _parts(self, tokens: Tokens, shape: Shape, start: int) -> Iterator[tuple[int, int, Const]]:
        """Give the offset, the size and the value of each scalar that is spelt out. All other bytes are zeros."""
        checkpoint()
        if tokens.peek() in _ZEROS:
            tokens.take()
        elif isinstance(shape, Scalar):
            yield start, shape.stored, self._scalar(tokens, shape)
        elif (opening := tokens.take()).startswith('c"'):
            letters = re.findall(r"\\[0-9A-Fa-f]{2}|\\\\|.", opening[2:-1])
            for offset, letter in enumerate(letters, start):
                yield offset, 1, Const(int(letter[1:], 16) if len(letter) == 3 else ord(letter[0]), "i8")
        else:
            is_packed, index = opening == "<" and tokens.skip("{"), 0
            while not (tokens.skip("]") or tokens.skip("}")):
                yield from self._parts(tokens, self.layout.read(tokens), start + member(shape, index)[0])
                tokens.skip(",")
                index += 1
            if is_packed:
                tokens.skip(">")

    def _scalar(self, tokens: Tokens, shape: Scalar) -> Const:
        type, token = shape.type, tokens.take()
        if token in _ZEROS or token == "true":
            return Const(int(token == "true"), type)
        if token.startswith("@"):
            return self._address(unescaped(token[1:].strip('"')))
        if is_float(type) and re.match(r"[-+0-9]", token):
            number = to_float(int(token, 16), F64) if token.startswith("0x") else float(token)
            return Const(from_float(number, type), type)
        if re.fullmatch(r"-?\d+", token):
            return const(int(token), type)
        if token not in (*_CASTS, *_ARITHMETIC, "getelementptr"):
            raise InputError(f"the constant expression '{token}' cannot be mapped")
        while (word := tokens.take()) not in ("(", ""):  # flags, of which `inrange` has brackets of its own
            if word == "inrange":
                while tokens.take() not in (")", ""):
                    pass
        return self._element(tokens) if token == "getelementptr" else self._computed(token, tokens, shape)

    def _operand(self, tokens: Tokens) -> Const:
        shape = self.layout.read(tokens)
        assert isinstance(shape, Scalar)
        return self._scalar(tokens, shape)

    def _computed(self, opcode: str, tokens: Tokens, shape: Scalar) -> Const:
        value = self._operand(tokens).value
        if tokens.skip(","):
            value = _ARITHMETIC[opcode](value, self._operand(tokens).value)
        while tokens.take() not in (")", ""):
            pass
        return const(value, shape.held)

    def _element(self, tokens: Tokens) -> Const:
        """Compute the address of a constant getelementptr."""
        shape, operands = self.layout.read(tokens), []
        while tokens.take() == ",":
            operands.append(self._operand(tokens))
        base, *indices = operands
        if base.symbol and base.symbol not in self._placed:
            return base  # all of a global that mapper lacks is at null, as it is in a native run
        address, shape = base.value, ArrayShape(shape, 0, 0, 1)  # the first index steps over whole objects
        for index in indices:
            offset, shape = member(shape, index.signed)
            address += offset
        return Const(wrap(address, base.type), base.type, base.symbol)

    def _address(self, name: str) -> Const:
        if name not in self._placed:
            linkage, definition = self._definitions.get(name, ("", ""))
            if not definition or re.search(r"\bextern", linkage):
                if self._owner.startswith(_VIRTUAL_TABLES):
                    return Const(0, BYTE_POINTER, name)
                if not definition:
                    raise InputError(f"the address of the function '{name}' cannot be mapped")
                raise InputError(f"the global '{name}' is declared but undefined; pass it as an argument")
            shape = self.layout.shape(definition)
            stated = re.findall(r", align (\d+)", definition.rpartition('"')[2])
            address = self.image.reserve(name, shape.size, int(stated[-1]) if stated else shape.align)
            self._placed[name] = Global(name, address.value, shape.size)
            self._unfilled.append(name)
        return Const(self._placed[name].address, BYTE_POINTER, name)
