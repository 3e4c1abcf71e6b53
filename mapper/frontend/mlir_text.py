"""Parsing MLIR text with xDSL, keeping each op's line."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin, ModuleOp
from xdsl.dialects.func import Func
from xdsl.ir import Dialect, Operation
from xdsl.parser import Parser
from xdsl.utils.exceptions import MultipleSpansParseError, ParseError

from mapper.frontend.neura_dialect import NEURA
from mapper.support import limits
from mapper.support.errors import InputError

_HOST = r"\s*(llvm\.(func|comdat|module_flags|mlir\.global_[cd]tors)|memref\.global)\b"
_SYMBOL = r'@(?:"[^"\n]*"|[\w$.]+)'


@dataclass(frozen=True)
class Module:
    root: ModuleOp
    lines: dict[Operation, int]


class _Parser(Parser):
    def __init__(self, context: Context, text: str) -> None:
        super().__init__(context, text)
        self.text, self.lines = text, dict[Operation, int]()
        self.line, self._counted = 1, 0

    def parse_operation(self) -> Operation:
        self.line += self.text.count("\n", self._counted, self.pos)
        self._counted, line = self.pos, self.line
        op = super().parse_operation()
        self.lines[op] = line
        return op


def parse_mlir(text: str) -> Module:
    _measure(text)
    context = Context(allow_unregistered=True)
    for dialect in (Builtin, Func, NEURA):
        context.load_dialect(dialect)
    text = _without_what_xdsl_lacks(_without_host_code(text))
    if "llvm.mlir.global" in text:
        context.load_dialect(_llvm())
    parser = None
    try:
        parser = _Parser(context, text)
        return Module(parser.parse_module(), parser.lines)
    except ParseError as error:
        raise _located(error, text) from None
    except Exception as error:  # xDSL lets errors of many types out for malformed attributes
        cause = str(error).strip().split("\n")[0] or type(error).__name__
        raise InputError(f"not valid MLIR: {cause}", line=parser.line if parser else 1) from None


def _located(error: ParseError, text: str) -> InputError:
    span = error.refs[0][0] if isinstance(error, MultipleSpansParseError) and error.refs else error.span
    start, cause = min(span.start, len(text.rstrip())), error.msg.strip()
    undefined = re.search(r"used but not defined.*?(%[\w$.-]+)", cause)  # noticed only at the end of the text
    if undefined and (use := re.search(re.escape(undefined[1]) + r"(?![\w$.-])", text)):
        start, cause = use.start(), f"the value {undefined[1]} is undefined"
    elif "does not have a custom format" in cause:
        name = re.findall(r"\b[a-z_]+\.[\w.]+", text[text.rfind("\n", 0, max(start - 1, 0)) + 1 : start + 80]) or [
            "this"
        ]
        cause = (
            f"'{name[0]}' is not a Neura op that mapper reads; lower it to the neura dialect, or give the C or LLVM IR"
        )
    elif start == len(text.rstrip()):
        cause = f"the text ends too early: {cause}"
    return InputError(cause, line=text.count("\n", 0, start) + 1, column=start - text.rfind("\n", 0, start))


def _llvm() -> Dialect:
    from xdsl.dialects.llvm import LLVM  # slow to import, and few inputs need it

    return LLVM


def _without_host_code(text: str) -> str:
    """With blank lines for what is never mapped and may use any dialect: `llvm.func @main`, and its globals."""
    text = _without_ops(text, lambda line: bool(re.match(_HOST, line)))
    uses = Counter(re.findall(_SYMBOL, text))

    def is_unused_global(line: str) -> bool:
        name = re.search(_SYMBOL, line) if line.lstrip().startswith("llvm.mlir.global ") else None
        return name is not None and uses[name[0]] == 1

    return _without_ops(text, is_unused_global)


def _without_ops(text: str, starts_one: Callable[[str], bool]) -> str:
    kept, depth = [], 0
    for line in text.split("\n"):
        is_dropped = depth > 0 or starts_one(line)
        kept.append("" if is_dropped else line)
        if is_dropped:
            code = re.sub(r'"(?:[^"\\]|\\.)*"|//.*', "", line)
            depth += code.count("{") - code.count("}")
    return "\n".join(kept)


def _without_what_xdsl_lacks(text: str) -> str:
    """Blank out, keeping lines and columns, the words that change nothing here."""
    unread = r"(?<=llvm\.mlir\.global )((?:\w+ )?)(hidden|protected)|(?<=[<,] |.<)()(packed)(?= \()"
    return re.sub(unread, lambda found: (found[1] or "").ljust(len(found[0])), text)


def _measure(text: str) -> None:
    """Refuse too much before the parser, which is slow and recursive, sees it."""
    limits.enforce("the number of ops", len(re.findall(r"(?<![!#])\bneura\.(?!data_mov)\w", text)), limits.OPS)
    depth = 0
    for found in re.finditer(r'"(?:[^"\\\n\v\f]|\\["nt\\]|\\[0-9a-fA-F]{2})*+"|//.*|->|[(\[{<>}\])"]', text):
        depth += (found[0] in "([{<") - (found[0] in ">}])" and depth > 0)
        if depth > limits.NESTING or found[0] == '"':
            line = text.count("\n", 0, found.start()) + 1
            limits.enforce("the nesting depth", depth, limits.NESTING, line)
            # xDSL's lexer would take exponential time to find this out.
            raise InputError("a string is not closed on its line, or has a bad escape", line=line)
