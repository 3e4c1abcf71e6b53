"""Link the modules of a kernel that spans several files, as a linker would.

Each file is a translation unit of its own. LLVM joins the public names, and gives a static function or variable a
suffix, such as `.1`, if another file has the same name.
"""

import re
from collections.abc import Mapping

from mapper.frontend.llvm import binding
from mapper.frontend.llvm.listing import NAME
from mapper.support.errors import InputError


def linked(modules: Mapping[str, str]) -> str:
    """Join the texts of some modules, which are given by the names of their files."""
    (first, text), *others = modules.items()
    if not others:
        return text
    for name, other in others:
        if _data_layout(other) != _data_layout(text):
            raise InputError(f"it is compiled for another machine than {first}, so the two cannot be linked", name)
    try:
        return binding.linked({name: text + _keeper(text, n) for n, (name, text) in enumerate(modules.items())})
    except RuntimeError as error:
        if not (twice := re.search(r"named '(.*)': symbol multiply defined", str(error))):
            raise InputError(f"the files cannot be linked: {' '.join(str(error).split())[:300]}") from None
        *earlier, last = [name for name, text in modules.items() if defines(text, twice[1])] or [first]
        cause = f"'{twice[1][:100]}' is defined here and in {', '.join(earlier) or 'another file'}"
        raise InputError(f"{cause}; make it static, or extern in all files but one", last) from None


def defines(text: str, name: str) -> bool:
    """Say whether a module has a public definition of a function or a variable."""
    symbol, hidden = rf'@"?{re.escape(name)}"?', r"(?!\s*(?:internal|private|extern))"
    return re.search(rf"(?m)^\s*(define{hidden} [^@\n]*{symbol}\(|{symbol} ={hidden})", text) is not None


def _data_layout(text: str) -> list[str]:
    return re.findall(r'(?m)^\s*target datalayout\s*=\s*"(.*)"', text)


def _keeper(text: str, number: int) -> str:
    """Spell a table of a module's functions. The linker would drop an unused static one, which may be the kernel."""
    symbols = re.findall(rf"(?m)^define [^@\n]*(@{NAME})\(", text)
    table = ", ".join(f"ptr {symbol}" for symbol in symbols)
    return f"\n@mapper.functions.{number} = global [{len(symbols)} x ptr] [{table}]\n"
