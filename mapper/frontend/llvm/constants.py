"""Constants, and the globals that they point to."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from mapper.frontend.image import ImageBuilder
from mapper.frontend.llvm.declared import Declarations
from mapper.frontend.llvm.offsets import Index, offset_of
from mapper.frontend.llvm.shapes import Array, Scalar, Shape, Struct, Tokens, element_of, innermost, unit
from mapper.frontend.llvm.views import View
from mapper.ir.ops import Const, const
from mapper.ir.original import Global
from mapper.ir.types import F64, POINTER, from_float, is_float, to_float, wrap
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError

_ZEROS = ("zeroinitializer", "undef", "poison", "null", "false")


class Constants:
    def __init__(
        self, module_text: str, declared: Declarations, image: ImageBuilder, used_as: Callable[[str], Struct | None]
    ) -> None:
        """`used_as` gives the struct that the code takes a pointer to point to, if any."""
        self.shapes, self.declared, self.image, self.used_as = declared.shapes, declared, image, used_as
        found = re.findall(r'(?m)^@("[^"]*"|\S+) = (.*?)\b(?:global|constant) (.*)$', module_text)
        self._globals = {name.strip('"'): (linkage, rest) for name, linkage, rest in found}
        self._views: dict[str, View] = {}

    def read(self, text: str) -> tuple[Const, View | None]:
        """A scalar constant with its type, and for an address, what it points into."""
        tokens = Tokens(text)
        shape = self.shapes.read(tokens)
        if not isinstance(shape, Scalar):
            raise InputError("a struct or an array as one value cannot be mapped")
        return self._scalar(tokens, shape)

    def globals(self) -> Iterator[Global]:
        """Those that have been given words."""
        for name, view in self._views.items():
            if (element := innermost(view.shape)).words:
                count = view.shape.words // element.words
                yield Global(name, self.image.addresses[name].value, count, element_of(element))

    def _scalar(self, tokens: Tokens, shape: Scalar) -> tuple[Const, View | None]:
        token = tokens.take()
        if token in _ZEROS or token == "true":
            return Const(int(token == "true"), shape.type), None
        if token.startswith("@"):
            return self._global(token[1:].strip('"'))
        if token == "getelementptr":
            return self._element(tokens)
        if is_float(shape.type) and re.match(r"[-+0-9]", token):
            number = to_float(int(token, 16), F64) if token.startswith("0x") else float(token)
            return Const(from_float(number, shape.type), shape.type), None
        if re.fullmatch(r"-?\d+", token):
            return const(int(token), shape.type), None
        raise InputError(f"the constant expression '{token}' cannot be mapped")

    def _element(self, tokens: Tokens) -> tuple[Const, View]:
        while tokens.take() not in ("(", ""):
            pass
        source, operands = self.shapes.read(tokens), []
        while tokens.take() == ",":
            shape = self.shapes.read(tokens)
            assert isinstance(shape, Scalar)
            operands.append(self._scalar(tokens, shape))
        (base, view), *indices = operands
        offset = offset_of(source, view or View(source), [Index(index) for index, _ in indices])
        view = replace(offset.view, in_field=bool(offset.view.phase))  # clang folds the names of fields away
        return Const(wrap(base.value + offset.words, POINTER), POINTER, base.symbol), view

    def _global(self, name: str) -> tuple[Const, View]:
        if name not in self._views:
            if name not in self._globals:
                raise InputError(f"the address of the function '{name}' cannot be mapped")
            linkage, rest = self._globals[name]
            if re.search(r"\bextern", linkage):
                raise InputError(f"the global '{name}' is declared but undefined; pass it as an argument")
            tokens = Tokens(rest)
            shape = self.shapes.read(tokens)
            # clang gives an initialiser a type of its own, in which padding and the bytes of bit-fields are fields.
            real = self.declared.variable(rest) or (self.used_as(f"ptr @{name}") if "{" in rest else None)
            layout = (
                Array(real, shape.size // real.size) if real and real.size and shape.size % real.size == 0 else shape
            )
            is_recast = not unit(shape) or unit(shape) != unit(layout)
            self._views[name] = View(layout)
            self.image.add(name, layout.words)
            words = self._words(tokens, shape)
            self.image.fill(name, _recast(words, shape, layout) if is_recast and layout is not shape else words)
        return self.image.addresses[name], self._views[name]

    def _words(self, tokens: Tokens, shape: Shape) -> list[int]:
        if isinstance(shape, Scalar):
            return [self._scalar(tokens, shape)[0].value]
        token = tokens.take()
        if token in _ZEROS:
            return [0] * shape.words
        if token.startswith('c"'):
            letters = re.findall(r"\\[0-9A-Fa-f]{2}|\\\\|.", token[2:-1])
            return [int(letter[1:], 16) if len(letter) == 3 else ord(letter[0]) for letter in letters]
        packed, words = token == "<" and tokens.skip("{"), []
        while not (tokens.skip("]") or tokens.skip("}")):
            checkpoint()
            words += self._words(tokens, self.shapes.read(tokens))
            tokens.skip(",")
        if packed:
            tokens.skip(">")
        return words


def _recast(words: list[int], old: Shape, new: Shape) -> list[int]:
    """The same bytes, as the scalars of another shape."""
    data = bytearray(old.size)
    for word, (offset, scalar) in zip(words, View(old).scalars(old.size), strict=True):
        data[offset : offset + scalar.size] = word.to_bytes(scalar.size, "little")
    return [int.from_bytes(data[at : at + scalar.size], "little") for at, scalar in View(new).scalars(new.size)]
