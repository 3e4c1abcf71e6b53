"""Read a kernel from the user's own LLVM IR, in one file or several."""

from collections.abc import Sequence
from dataclasses import replace

from mapper.frontend.kernel import Kernel, Source
from mapper.frontend.llvm import binding, choice
from mapper.frontend.llvm.linking import defines, linked
from mapper.frontend.llvm.listing import Listing
from mapper.frontend.llvm.selection import Request, select
from mapper.frontend.llvm.translate import translate
from mapper.support.errors import reading


def read_llvm(sources: Sequence[Source], request: Request, memory_base: int) -> Kernel:
    """Read the kernel. Its lines are those of the file that defines it."""
    if len(sources) == 1:
        return translate(select(sources[0].text, replace(request, ir=sources[0].text)), memory_base)
    for source in sources:
        with reading(source.name, source.text):
            binding.measure(source.text)
    text = linked({source.name: source.text for source in sources})
    home = _home(Listing(text), sources, request)
    with reading(home.name, home.text):
        return replace(translate(select(text, replace(request, ir=home.text)), memory_base), home=home)


def _home(listing: Listing, sources: Sequence[Source], request: Request) -> Source:
    """Find the file that defines the kernel. A line alone is one of the first file."""
    if request.function is not None:
        function = choice.the_one(listing, choice.named(listing, (), request.function))
    elif request.loop is None:
        function, _ = choice.the_kernel(listing, ())
    else:
        return sources[0]
    static = (source for source in sources if f"@{function.symbol}(" in source.text)
    return next((source for source in sources if defines(source.text, function.name)), next(static, sources[0]))
