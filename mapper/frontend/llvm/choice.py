"""Choose the function of a module that is the kernel."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import PurePath

from mapper.frontend.llvm.listing import GLOBAL, Definition, Listing
from mapper.support.errors import InputError, suggestion

OTHER_MAIN = "__main__"  # what a `main` is compiled as if the compiler refuses it

_SOURCES = (".c", ".cc", ".cpp", ".cxx")
_LISTED = 12  # the most functions that a message names


def qualified_name(function: Definition) -> str:
    """Give `a::f` for C++'s `_ZN1a1fEPi`. An operator or a constructor keeps its symbol."""
    found = re.fullmatch(r"_Z(N[rVKRO]*)?L?(\d.*)", function.name)
    parts, rest = [], found[2] if found else ""
    while found and (length := re.match(r"L?(\d+)", rest)):
        end = length.end() + int(length[1])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
        if not found[1] or rest.startswith(("E", "I")):
            return "::".join(part for part in parts if not part.startswith("_GLOBAL__N"))
    return function.name


def plain_name(function: Definition) -> str:
    return qualified_name(function).rpartition("::")[2]


def own_functions(listing: Listing, files: Sequence[str]) -> list[Definition]:
    """List the functions that the C files define, and not their headers. Without files, list them all."""
    written = [each for each in listing.functions.values() if not re.match(r"__cxx_|_GLOBAL__", each.symbol)]
    own = [each for each in written if not files or listing.file(each) in files]
    included = [each for each in written if each not in own and PurePath(listing.file(each)).suffix in _SOURCES]
    return own + included or [each for each in written if each.is_public]


def named(listing: Listing, files: Sequence[str], wanted: str) -> list[Definition]:
    """Find functions by a symbol, a name or a pattern. A name may be qualified, and may be followed by `:LINE`."""
    name, line = found.groups() if (found := re.fullmatch(r"(.*[^:]):(\d{1,9})", wanted)) else (wanted, "")
    own = own_functions(listing, files)
    for among in (own, list(listing.functions.values())):
        among = [each for each in among if not line or _line(listing, each) == int(line)]
        exact = [each for each in among if name.removeprefix("::") in (each.name, _unlinked(listing, each))]
        in_a_scope = [each for each in among if qualified_name(each).endswith(f"::{name}")]
        if matches := exact or in_a_scope or [each for each in among if _fits(each, name)]:
            return matches
    known = f"; there is {_listed(listing, own) or 'none'}{_on_templates(listing)}"
    raise InputError(f"no function is called '{wanted}'{suggestion(wanted, _spellings(listing, own)) or known}")


def the_one(listing: Listing, functions: Sequence[Definition]) -> Definition:
    if len(functions) > 1:
        raise InputError(f"has several functions ({_listed(listing, functions)}); choose one with --function")
    return functions[0]


def the_kernel(listing: Listing, files: Sequence[str]) -> tuple[Definition, list[str]]:
    """Choose a function where the user has named none. A note says why, if others could have been meant."""
    own = own_functions(listing, files)
    if not own:
        raise InputError(f"defines no function{_on_templates(listing)}")
    others = [each for each in own if qualified_name(each) not in ("main", OTHER_MAIN)] or own
    called_kernel = [each for each in own if plain_name(each) == "kernel"]
    candidates = called_kernel or [each for each in others if each.is_public] or others
    if len(candidates) == 1 or called_kernel:
        return the_one(listing, candidates), []
    used = {symbol for each in others for symbol in GLOBAL.findall(each.text) if symbol != each.symbol}
    reasons = {
        "its name begins with 'kernel'": [each for each in candidates if plain_name(each).startswith("kernel")],
        "it calls the others": [each for each in candidates if each.symbol not in used],
    }
    for reason, chosen in reasons.items():
        if len(chosen) == 1:
            name = qualified_name(chosen[0])
            return chosen[0], [f"'{name}' is taken for the kernel, since {reason}; --function chooses another."]
    return the_one(listing, candidates), []


def _unlinked(listing: Listing, function: Definition) -> str:
    """Give a function's qualified name, without the suffix that a static one of C may have got from the linker."""
    declared = listing.debug.attached(function.head).get("name", "")
    return declared if re.fullmatch(rf"{re.escape(declared)}\.\d+", function.name) else qualified_name(function)


def _fits(function: Definition, pattern: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in (qualified_name(function), plain_name(function)))


def _on_templates(listing: Listing) -> str:
    return "; a template counts once it is used or instantiated" if "DW_LANG_C_plus_plus" in listing.text else ""


def _line(listing: Listing, function: Definition) -> int:
    return int(listing.debug.attached(function.head).get("line", 0))


def _spellings(listing: Listing, functions: Sequence[Definition]) -> list[str]:
    """For each function, give the simplest words that choose it: its name, its name and line, or its symbol."""
    forms = [(name := _unlinked(listing, each), f"{name}:{_line(listing, each)}") for each in functions]
    uses = Counter(form for pair in forms for form in pair)
    unique = ([form for form in pair if uses[form] == 1 and not form.endswith(":0")] for pair in forms)
    return [words[0] if words else each.name for words, each in zip(unique, functions, strict=True)]


def _listed(listing: Listing, functions: Sequence[Definition]) -> str:
    more = f" and {len(functions) - _LISTED} more" if len(functions) > _LISTED else ""
    return ", ".join(_spellings(listing, functions)[:_LISTED]) + more
