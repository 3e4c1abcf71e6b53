"""Reading what `print_nest` writes, so that a transform can be tested text in, text out."""

import json
import re

from mapper.ir.nest import Guarded, Loop, Nest, idle_loop
from mapper.ir.ops import FALSE, TRUE, Arg, Const, Op, Ref, Signature
from mapper.ir.types import BYTE_POINTER, I32, POINTER, from_float, is_float, wrap

_HEAD = re.compile(r'nest (".*")\((.*)\)(?: -> (\S+))? \{')
_OP = re.compile(
    r"(?:%(\d+): (\S+) = )?(\w+)(?: (.*?))??(?: strides (\[.*\]))?(?: size (\d+) align (\d+))?(?: if (.*))?"
)
_LOOP = re.compile(r"loop(?: L(\d+))?(?: lane (\d+))? trips (\S+)(?: if (.*))? \{")
_OPERAND = re.compile(r'([^:@]+)(?::([^@]+))?(?:@(".*"))?')


def parse_nest(text):
    head, *lines = (line.strip() for line in text.strip().splitlines())
    name, parameters, result = _HEAD.fullmatch(head).groups()
    types = tuple(_type(each.partition(": ")[2]) for each in _split(parameters))
    signature = Signature(json.loads(name), types, _type(result or ""))
    return Nest(signature, _Parser(signature, lines).block()[0])


def arguments_for(code, number):
    """Each integer is this number, and the arrays lie 100 words apart."""
    addresses = iter(range(0, 1000, 100))
    return [next(addresses) if type == POINTER else number for type in code.signature.parameters]


class _Parser:
    def __init__(self, signature, lines):
        self.signature, self.lines = signature, iter(lines)
        self.types = {int(found[1]): _type(found[2]) for found in map(_OP.fullmatch, lines) if found and found[1]}
        self.last_id = max(self.types, default=0)

    def block(self):
        """The items up to the closing brace, and the conditions after it."""
        items = []
        while not (line := next(self.lines)).startswith("}"):
            if found := _LOOP.fullmatch(line):
                items.append(self.loop(*found.groups()))
            else:
                items.append(idle_loop(0) if line == "idle" else self.op(line))
        return tuple(items), self.operands(line.partition("while ")[2])

    def loop(self, label, lane, trips, guard):
        items, again = self.block()
        phis = tuple(item.op for item in items if isinstance(item, Guarded) and item.op.opcode == "phi")
        numbers = {"label": int(label or 0), "lane": int(lane or 0)}
        return Loop(self.operands(guard), phis, items[len(phis) :], again, float(trips), **numbers)

    def op(self, line):
        id, type, opcode, operands, strides, size, align, guard = _OP.fullmatch(line).groups()
        self.last_id += id is None
        id, strides = int(id or self.last_id), tuple(json.loads(strides or "[]"))
        width = {"size": int(size or 0), "align": int(align or 0)}
        op = Op(id, opcode, self.operands(operands), _type(type or ""), strides=strides, **width)
        return Guarded(op, self.operands(guard))

    def operands(self, text):
        return tuple(map(self.operand, _split(text)))

    def operand(self, text):
        value, type, symbol = _OPERAND.fullmatch(text).groups()
        if value.startswith("%arg"):
            return Arg(int(value[4:]), _type(type) or self.signature.parameters[int(value[4:])])
        if value.startswith("%"):
            return Ref(int(value[1:]), self.types[int(value[1:])])
        if value in ("true", "false"):
            return TRUE if value == "true" else FALSE
        type = _type(type) or I32
        word = from_float(float(value), type) if is_float(type) and "x" not in value else wrap(int(value, 0), type)
        return Const(word, type, json.loads(symbol or '""'))


def _split(text):
    return text.split(", ") if text else []


def _type(text):
    return {"ptr": POINTER, "bytes": BYTE_POINTER}.get(text, text)
