"""The op that stands for each opcode of another mapper, and so the unit class that runs it.

A bare graph is never run, so an op need not mean exactly what the opcode does. It must take the same unit.
"""

import re
from collections.abc import Collection, Mapping, Sequence

from mapper.frontend.graphs.sketch import Node, listed
from mapper.ir.opcodes import BY_SPELLING, CALL, callee
from mapper.support.errors import InputError, suggestion

Table = Mapping[str, str]


def _table(rows: dict[str, str]) -> Table:
    return {spelt.lower(): opcode for opcode, spellings in rows.items() for spelt in spellings.split()}


# Every format has these too, unless its table says otherwise.
OWN = _table({opcode: f"{opcode} {spelt}" for spelt, opcode in BY_SPELLING.items() if opcode != "mov"})

_PRODUCTS = (f"mul{sign}_{part}_{half}" for sign in "su" for part in ("full", "half", "quart") for half in ("lo", "hi"))

CGRA_ME = _table(
    {
        "constant": "const",
        "load": "input input_pred",
        "store": "output output_pred",
        "add": "add_full add_half add_quart",
        "mul": f"mult {' '.join(_PRODUCTS)}",
        "div": "sdiv",
        "or": "cat",
        "shl": "shift sl",
        "lshr": "shr shrl sr",
        "ashr": "shra sra",
        "icmp_eq": "icmp cmp cmpeq icmpeq eql",
        "icmp_sgt": "cmpgt icmpgt gt",
        "icmp_sge": "cmpge icmpge",
        "icmp_slt": "lt",
        "fcmp_oeq": "fcmp",
        "sel": "select",
        "grant_predicate": "br",
        "cast": "nop route",
        "cast_trunc": "trunc",
        "cast_fptosi": "fp2int",
        "cast_sitofp": "int2fp",
    }
)

CGRA_MAPPER = _table(
    {
        "gep": "getelementptr",
        "mul_add": "muladd mulsub mulgetelementptr",
        "fmul_fadd": "fmuladd fmulfadd fmulsub fmulfsub fma",
        "fadd_fadd": "faddadd faddfadd",
        "div": "sdiv",
        "rem": "srem",
        "fdiv": "frem",
        "fneg": "fabs",
        "fmax": "maxnum",
        "fmin": "minnum",
        "icmp_eq": "icmp cmp",
        "fcmp_oeq": "fcmp",
        "sel": "select abs smax smin umax umin",
        "grant_predicate": "br switch",
        "return_value": "ret",
        "cast": "ext freeze ptrtoint inttoptr addrspacecast",
        "cast_bitcast": "bitcast",
        "cast_trunc": "trunc",
        "cast_extf": "fpext",
        "cast_truncf": "fptrunc",
        **{f"cast_{name}": name for name in ("fptosi", "fptoui", "sitofp", "uitofp")},
    }
)

MORPHER = _table(
    {
        "constant": "MOVC MOVCL",
        "load": "LOADH LOADB LOADCL OLOAD OLOADH OLOADB OLOADCL",
        "store": "STOREH STOREB OSTORE OSTOREH OSTOREB",
        "shl": "LS",
        "lshr": "RS",
        "ashr": "ARS",
        "icmp_eq": "CMP",
        "icmp_slt": "CLT",
        "icmp_sgt": "CGT",
        "phi": "SELECT SELECTPHI",
        "grant_predicate": "CMERGE BR JUMPL",
        "cast": "NOP",
    }
)

EXPRESS = _table(
    {
        "load": "lod MemR imp in cof ld",
        "store": "str MemW exp out st",
        "add": "+",
        "sub": "neg -",
        "mul": "*",
        "div": "/",
        "shl": "lsl",
        "lshr": "lsr",
        "ashr": "asr",
        "icmp_slt": "les",
        "icmp_sge": "bge",
        "icmp_ne": "bne",
    }
)

# Labels follow no one tool, so the words of the other DOT dialects count too.
LABELLED = {**CGRA_MAPPER, **CGRA_ME, **EXPRESS}


def known_opcodes(table: Table, custom_ops: Collection[str]) -> Table:
    """Give mapper's opcodes by their spelling in lower case. An op that the array declares overrules the table."""
    known = {**OWN, **table, **{name.lower(): CALL + name for name in custom_ops}}
    return known | {(CALL + name).lower(): CALL + name for name in custom_ops}


def opcodes_of(nodes: Sequence[Node], table: Table, custom_ops: Collection[str]) -> dict[str, str]:
    """Give mapper's opcode for each node's name, or refuse those that are unknown."""
    known = known_opcodes(table, custom_ops)
    if unknown := [node for node in nodes if node.spelt.lower() not in known]:
        raise InputError(_unknown(unknown, known), line=unknown[0].line)
    return {node.name: known[node.spelt.lower()] for node in nodes}


def _unknown(nodes: list[Node], known: Table) -> str:
    name, spelt = nodes[0].name[:80], nodes[0].spelt[:80]
    if not spelt:
        return f"node {name} is undefined: it has no opcode"
    near = suggestion(spelt.lower(), (each for each in known if not callee(each)))
    others = listed(node.spelt[:80] for node in nodes if node.spelt and node.spelt != nodes[0].spelt)
    how = f"An architecture can declare it, with the unit class that runs it: custom_ops: {{{spelt}: {{unit: add}}}}"
    advice = how if re.fullmatch(r"[A-Za-z_]\w*", spelt, re.ASCII) else "Rename it, and declare it under custom_ops"
    also = f" Also unknown: {others}." if others else ""
    return f"node {name} has the unknown opcode '{spelt}'{near or '.'}{also} {advice}"
