"""The pieces that ops' own syntaxes are made of. Each op is read into the shape of its generic form."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from xdsl.dialects.builtin import DenseArrayBase, IndexType, i32
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand

INDEX = IndexType()
Item = TypeVar("Item")


class Syntax:
    """Reads one op, and collects its parts."""

    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.operands: list[SSAValue] = []
        self.results: list[Attribute] = []
        self.successors: list[Block] = []
        self.regions: list[Region] = []
        self.attributes: dict[str, Attribute] = {}

    def has(self, word: str) -> bool:
        """Take this word or mark if it comes next, and say whether it did."""
        return self.parser.parse_optional_characters(word) is not None

    def then(self, *words: str) -> None:
        """Take these words or marks, each of which may follow a dictionary of attributes."""
        for word in words:
            self.dictionary()
            self.parser.parse_characters(word)

    def dictionary(self) -> None:
        self.has("attributes")
        more = self.parser.parse_optional_attr_dict()
        if repeated := more.keys() & self.attributes.keys():
            self.parser.raise_error(f"the attribute '{min(repeated)}' stands twice")
        self.attributes |= more

    def listed(self, brackets: str, item: Callable[[], Item]) -> list[Item]:
        kinds = {"()": Parser.Delimiter.PAREN, "[]": Parser.Delimiter.SQUARE, "": Parser.Delimiter.NONE}
        return self.parser.parse_comma_separated_list(kinds[brackets], item)

    def name(self) -> UnresolvedOperand:
        return self.parser.parse_unresolved_operand()

    def names(self) -> list[UnresolvedOperand]:
        first = self.parser.parse_optional_unresolved_operand
        return self.parser.parse_optional_undelimited_comma_separated_list(first, self.name) or []

    def type(self) -> Attribute:
        return self.parser.parse_type()

    def types(self) -> list[Attribute]:
        return self.listed("", self.type)

    def resolve(self, names: Sequence[UnresolvedOperand], types: Sequence[Attribute]) -> None:
        self.operands += self.parser.resolve_operands(names, types, self.parser.pos)

    def indices(self, names: Sequence[UnresolvedOperand]) -> None:
        self.resolve(names, [INDEX] * len(names))

    def typed(self, names: list[UnresolvedOperand]) -> int:
        """Parse `: T, T` for these names, if there are any, and give their number."""
        if names:
            self.then(":")
            self.resolve(names, self.types())
        return len(names)

    def group(self, word: str) -> int:
        """Parse `word(%a, %b : T, T)`, if it is there, and give the number of operands."""
        if not self.has(word):
            return 0
        with self.parser.in_parens():
            return self.typed(self.names())

    def result(self, mark: str) -> None:
        self.then(mark)
        self.results.append(self.type())

    def arrow(self) -> None:
        """Parse `-> T` or `-> (T, T)`, if it is there."""
        if self.has("->"):
            several = self.parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, self.type)
            self.results += [self.type()] if several is None else several

    def argument(self) -> Parser.UnresolvedArgument:
        return self.parser.parse_argument(expect_type=False)

    def region(self, names: Sequence[Parser.UnresolvedArgument] = (), types: Sequence[Attribute] = ()) -> None:
        if len(names) != len(types):
            self.parser.raise_error(f"{len(names)} values are given {len(types)} types")
        arguments = [name.resolve(type) for name, type in zip(names, types, strict=True)]
        self.regions.append(self.parser.parse_region(arguments or None))

    def segments(self, *sizes: int) -> None:
        self.attributes["operandSegmentSizes"] = DenseArrayBase.from_list(i32, sizes)


Rule = Callable[[Syntax], None]  # parses what follows an op's name


def by_name(dialect: str, table: dict[Item, str]) -> dict[str, Item]:
    """Turn a table of functions, each with the short names of its ops, into one of functions by an op's full name."""
    return {f"{dialect}.{name}": function for function, names in table.items() for name in names.split()}


def conversion(syntax: Syntax) -> None:
    """Parse `%a, %b {..} : T, T -> T`."""
    syntax.typed(syntax.names())
    syntax.result("->")


def sink(syntax: Syntax) -> None:
    """Parse `{..} %a : T {..}`, of which each part may be missing."""
    syntax.dictionary()
    syntax.typed(syntax.names())
    syntax.dictionary()


def source(syntax: Syntax) -> None:
    """Parse `{..} : T`."""
    syntax.result(":")
