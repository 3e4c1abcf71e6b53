"""A result before the search. It starts blank, gains the kernel once that is read, and is completed by `assembly`."""

from dataclasses import replace
from typing import Any

from mapper.frontend.kernel import Kernel, Source
from mapper.ir.graph import Graph
from mapper.ir.ops import Signature
from mapper.result.explain import Explanation
from mapper.result.options import Options
from mapper.result.quoting import file_name, quoted
from mapper.result.result import Result

_UNFINISHED = Explanation(
    obstacles=("the time ran out before the kernel was read and made ready for the search",),
    remedies=("raise --time-limit",),
)


def without_graph(kernel: str, options: Options, arch_name: str, architecture: dict[str, Any], file: str) -> Result:
    """Give the blank result, which is also the answer if the time runs out before there is a graph."""
    nothing = Graph(Signature(kernel), ())
    return Result(
        status="timed_out",
        lower_bound=1,
        explanation=_UNFINISHED,
        notes=(),
        recipe="",
        # The number of workers changes no result. Of a profile, the source keeps the counts, and nothing the data.
        options=options.model_copy(update={"workers": None, "profile": None}),
        arch_name=arch_name,
        architecture=architecture,
        source=nothing,
        graph=nothing,
        mapping=None,
        file=file,
    )


def with_kernel(blank: Result, source: Source, kernel: Kernel, architecture: dict[str, Any]) -> Result:
    """Add a kernel that has just been read, and the architecture with that kernel's latencies.

    `source` is the file that defines the kernel.
    """
    return replace(
        blank,
        architecture=architecture,
        source=kernel.code,
        original=kernel.original,
        interface=kernel.interface,
        pragma_factors=kernel.factors,
        file=file_name(source),
        quotes=quoted(source, kernel),
    )


def unmapped_again(blank: Result, earlier: Result) -> Result:
    """Add the kernel that an earlier result holds."""
    return replace(
        blank,
        source=earlier.source,
        original=earlier.original,
        interface=earlier.interface,
        pragma_factors=earlier.pragma_factors,
        quotes=earlier.quotes,
    )
