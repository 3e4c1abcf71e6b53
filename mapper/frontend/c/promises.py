"""Read from the preprocessed text what `ivdep` and OpenMP's pragmas say of loops, since the compiler drops them.

mapper reads an OpenMP program as one thread runs it. The iterations that a pragma shares out among threads are
independent, except through synchronisation, and through memory of which each thread would have its own. So a pragma
promises nothing if it has a clause that is not known to be harmless.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mapper.frontend.c.pragmas import Line, begins_loop, pragma_on
from mapper.frontend.llvm.directives import Directive, LoopPlace
from mapper.support import limits

Clauses = tuple[tuple[str, str], ...]  # each one's name, and the text in its brackets

_DIRECTIVE = re.compile(r"(?m)^\s*#\s*pragma\s+(omp|(GCC\s+)?ivdep)\b")
_LITERAL = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.){1,4}'""")
_LOOP = re.compile(r"\b(?:for|while)\b(?!\s*\(\s*(?:0|false)\s*\))|\bdo\b(?!.*\bwhile\b)")
_CLAUSE = re.compile(r"(\w+)\s*(?:\(((?:[^()]|\([^()]*\))*)\))?")
_CONSTRUCTS = ("target", "teams", "distribute", "parallel", "masked", "master", "for", "loop", "taskloop", "simd")
_ON_LOOPS = {"distribute", "for", "loop", "taskloop", "simd"}
_PRIVATISING = ("private", "firstprivate", "lastprivate", "reduction", "linear")
_HARMLESS = "shared collapse nowait proc_bind simdlen safelen aligned nontemporal order map device dist_schedule"
# These clauses are harmless unless their text has this form. Each then lets some iterations rely on their order.
_HARMFUL_FORMS = {"default": r".*private", "num_threads": r"1", "schedule": r".*static\s*,(?!\s*1$).*"}


@dataclass
class _Region:
    """The statement after `omp parallel`, which each thread runs."""

    depth: int  # of the braces around it
    clauses: Clauses
    has_locked: bool = False  # whether a lock or an atomic update may have given each thread a number of its own


def has_directives(preprocessed: str) -> bool:
    return _DIRECTIVE.search(preprocessed) is not None


def directives_in(lines: Sequence[Line], tells_threads_apart: bool) -> Iterator[Directive]:
    """Give each `ivdep` and OpenMP pragma.

    With `tells_threads_apart`, the source may choose memory by the thread that runs it.
    """
    loops, regions, depth = _Loops(lines), list[_Region](), 0
    for index, line in enumerate(lines):
        text = pragma_on(line.text)
        if text is None:
            depth = _after_braces(_LITERAL.sub("", line.text).strip(), depth, regions)
        elif re.match(r"(GCC\s+)?ivdep\b", text):
            yield _placed(Directive(text, line.file, line.number, promises="vectors"), loops.after(index, 1))
        elif re.match(r"omp\s+(?!declare|end\s+declare|threadprivate|requires)", text):
            directive, (words, clauses) = Directive(text, line.file, line.number), _parsed(text)
            if words & _ON_LOOPS:
                promised = _on_loop(directive, words, clauses, regions[-1] if regions else None, tells_threads_apart)
                yield _placed(promised, loops.after(index, _collapsed(clauses)))
            elif "parallel" in words:
                regions.append(_Region(depth, clauses))
                yield _with_private(directive, clauses)
            else:
                if regions and re.match(r"omp\s+(atomic|critical)", text):
                    regions[-1].has_locked = True
                yield replace(directive, synchronises=True)


def _parsed(text: str) -> tuple[set[str], Clauses]:
    """Split an OpenMP pragma into the constructs that it combines, and its clauses."""
    parts = _CLAUSE.findall(text)[1:]
    count = next((n for n, (name, _) in enumerate(parts) if name not in _CONSTRUCTS), len(parts))
    return {name for name, _ in parts[:count]}, tuple((name, inside.strip()) for name, inside in parts[count:])


def _on_loop(
    directive: Directive, words: set[str], clauses: Clauses, region: _Region | None, tells_threads_apart: bool
) -> Directive:
    """Give the strongest promise that an OpenMP pragma on a loop makes, or else the reason why it makes none."""
    directive, obstacle = _with_private(directive, clauses), ""
    if words & {"for", "loop"}:
        team = _Region(0, ()) if "parallel" in words else region
        obstacle = _obstacle_to_threads(clauses, team, tells_threads_apart)
        if team and not obstacle:
            shared_out = replace(directive, promises="any order", is_in_region=team is region)
            return _with_private(shared_out, team.clauses)
    if "simd" in words:
        if any(name == "safelen" for name, _ in clauses):
            return replace(
                directive, obstacle=obstacle or "'safelen' says nothing of iterations that lie further apart"
            )
        if obstacle := _doubtful_clause(clauses):
            return replace(directive, obstacle=obstacle)
        return replace(directive, promises="vectors")
    return replace(directive, obstacle=obstacle)


def _obstacle_to_threads(clauses: Clauses, team: _Region | None, tells_threads_apart: bool) -> str:
    if team is None:
        return "outside an 'omp parallel' of its own function, each thread may be given arrays of its own"
    if tells_threads_apart or team.has_locked:
        return "the source can tell its threads apart, so each may have memory of its own"
    return _doubtful_clause((*clauses, *team.clauses))


def _doubtful_clause(clauses: Clauses) -> str:
    for name, inside in clauses:
        if name in _HARMFUL_FORMS:
            is_harmless = not re.fullmatch(_HARMFUL_FORMS[name], inside)
        else:
            is_harmless = name in (*_PRIVATISING, *_HARMLESS.split())
        if not is_harmless:
            return f"with its clause '{name}', iterations may depend on each other"
    return ""


def _with_private(directive: Directive, clauses: Clauses) -> Directive:
    """Add the variables of which each thread or lane gets a copy. An array section keeps its brackets."""
    names = list(directive.private)
    for name, inside in clauses:
        if name in _PRIVATISING:
            parts = re.sub(r"\[[^]]*\]", "[]", inside).split(":")
            listed = parts[0] if name == "linear" else parts[-1]
            names += [each.strip() for each in listed.split(",")]
    return replace(directive, private=tuple(names))


def _collapsed(clauses: Clauses) -> int:
    """Count the loops that a pragma covers. If a macro gives their number, only the first is sure to be covered."""
    count = dict(clauses).get("collapse", "")
    return min(int(count), limits.LOOP_DEPTH) if re.fullmatch(r"[1-9][0-9]{0,2}", count) else 1


def _placed(directive: Directive, loops: tuple[LoopPlace, ...]) -> Directive:
    return replace(directive, loops=loops) if loops else replace(directive, promises=None, obstacle="")


def _after_braces(code: str, depth: int, regions: list[_Region]) -> int:
    """Give the depth of braces after a line of code, and remove the regions that end with it."""
    if code and not code.startswith("{"):  # a region without braces covers only the pragmas of its one statement
        regions[:] = [region for region in regions if region.depth < depth]
    for brace in re.findall(r"[{}]", code):
        depth += 1 if brace == "{" else -1
        regions[:] = [region for region in regions if region.depth < depth]
    return depth


class _Loops:
    """The loop statements of a text, in their order."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        code = [(index, line) for index, line in enumerate(lines) if pragma_on(line.text) is None]
        self._starts = [index for index, line in code for _ in _LOOP.findall(_LITERAL.sub("", line.text))]
        spots = [(lines[index].file, lines[index].number) for index in self._starts]
        totals, seen = Counter(spots), Counter[tuple[str, int]]()
        self._places = []
        for spot in spots:
            self._places.append(LoopPlace(*spot, seen[spot], totals[spot]))
            seen[spot] += 1

    def after(self, index: int, count: int) -> tuple[LoopPlace, ...]:
        """Give so many loops after the pragma on the line with this index, or none unless it stands before a loop."""
        texts = (self.lines[n].text for n in range(index + 1, len(self.lines)))
        if not next((found for text in texts if (found := begins_loop(text)) is not None), False):
            return ()
        first = bisect(self._starts, index)
        return tuple(self._places[first : first + count])
