"""A result's figures in the words that the summary and the report share."""

from dataclasses import dataclass
from pathlib import PurePath

from mapper.ir.cycle_count import CycleCount
from mapper.ir.quotes import Spot
from mapper.result.result import Plan, Result


@dataclass(frozen=True)
class Row:
    """One configuration of a plan."""

    number: int
    part: Result
    lines: str  # of the source; empty if its ops have none
    launches: str
    share: float  # of the plan's cycles


def rows_of(plan: Plan) -> list[Row]:
    return [
        Row(number, part, _lines(part), f"{launches:.1f}".removesuffix(".0"), share)
        for number, (part, launches, share) in enumerate(
            zip(plan.parts, plan.launches, shares(plan.parts), strict=True)
        )
    ]


def shares(parts: tuple[Result, ...]) -> list[float]:
    """Of the cycles. They are equal where those are not known."""
    cycles = [max(part.cycles.value, 1) if part.cycles else 1 for part in parts]
    return [each / sum(cycles) for each in cycles]


def title(result: Result) -> str:
    """The file stands for the function, where the function's name would tell no more."""
    path, kernel = PurePath(result.file), result.name
    if result.file:
        kernel = result.file if kernel in ("kernel", path.stem, path.parent.name) else f"{kernel} in {result.file}"
    return f"{kernel} on {result.arch_name}"


def place(result: Result, spot: Spot) -> str:
    return f"line {spot.line}{_of_file(result, spot.file)}"


def speed(result: Result) -> str:
    """The cycles, where they are known, and the II of a result that has a mapping."""
    count = len(result.configurations)
    phrases = [
        cycles_phrase(result.cycles) if result.cycles else "",
        f"{count} configuration{'s' * (count > 1)}" if result.plan else "",
        f"II {iis(result)}",
    ]
    return ", ".join(filter(None, phrases))


def iis(result: Result) -> str:
    each = [part.ii or 0 for part in result.configurations]
    return span(min(each), max(each))


def cycles_phrase(count: CycleCount) -> str:
    if count.is_exact:
        return f"{count.value} cycles"
    if count.formula:
        return f"{count.formula} cycles ({count.value} assuming {count.assumption})"
    return f"about {count.value} cycles (assuming {count.assumption})"


def useful_phrase(count: CycleCount) -> str:
    return f"{percent(count.useful)} {useful_meaning(count)}"


def useful_meaning(count: CycleCount) -> str:
    share = "of the array's slots do the source's own arithmetic and accesses"
    return share + f"; a full array would take {count.least} cycle{'s' * (count.least > 1)}" * bool(count.least)


def own_words(result: Result) -> str:
    """Where the kernel's own words lie; empty if it has none."""
    image = result.graph.signature.image
    if not image.words:
        return ""
    word = result.plan.result_word if result.plan else None
    value = f"; its value ends in word {word}" * (word is not None)
    return f"{span(image.base, image.base + len(image.words) - 1)}, which memory.json fills{value}"


def requirements_phrase(result: Result) -> str:
    """The requirements in a few words each; empty if there are none."""
    phrases = []
    for requirement in result.requirements:
        names = ", ".join(f"arg{index}" for index in requirement.arguments)
        match requirement.kind:
            case "apart":
                phrases.append(f"{names} apart" if requirement.arguments[1:] else f"{names} apart from its own words")
            case "on_word":
                phrases.append(f"{names} on a word")
            case "aligned":
                phrases.append("aligned accesses")
            case "fits_word":
                phrases.append(f"{names or 'loaded sizes'} within 32 bits")
            case "no_overflow":
                phrases.append("no overflow of an index")
    if any(each.kind == "assertion" for each in result.requirements):
        phrases.append("the source's own checks")
    return "; ".join(phrases)


def own_notes(part: Result, whole: Result) -> list[str]:
    return [note for note in part.notes if note not in whole.notes]


def percent(fraction: float) -> str:
    return "under 0.1%" if 0 < fraction < 0.001 else f"{fraction:.1%}"


def span(first: int, last: int) -> str:
    return f"{first} to {last}" if last > first else str(first)


def _lines(part: Result) -> str:
    """Their span, and then those beyond it, such as the call of a helper that has the loops."""
    if not (lines := sorted(op.line for op in part.graph.ops if op.line)):
        return ""
    beyond = {x.line for op in part.graph.ops for x in op.also if not x.file and not lines[0] <= x.line <= lines[-1]}
    spans = [span(lines[0], lines[-1]), *([span(min(beyond), max(beyond))] if beyond else [])]
    return f"line{'s' * (lines[-1] > lines[0] or bool(beyond))} {' and '.join(spans)}{_of_file(part, '')}"


def _of_file(result: Result, header: str) -> str:
    """Empty for the file that was given, which need not be the one that defines the kernel."""
    file = header or (result.quotes[0].file if result.quotes else result.file)
    return f" of {file}" * (file != result.file)
