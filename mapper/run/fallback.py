"""The version of a result that runs on arguments which fail some of its requirements."""

from collections.abc import Sequence

from mapper.ir.requirements import Requirement
from mapper.result.options import Options
from mapper.result.result import Result
from mapper.sim.interpret import Watch
from mapper.support.errors import InputError


def version_without(result: Result, failed: Sequence[Requirement], watch: Watch) -> Result:
    """Map the kernel again without these requirements, or take the version that was mapped for an earlier run."""
    kinds = frozenset(each.kind for each in failed)
    if kinds not in result.versions:
        from mapper.pipeline import map_again

        watch(f"mapping a version with {_flags(failed)}")
        try:
            result.versions[kinds] = map_again(result, _options_without(result.options, failed), watch)
        except InputError as error:
            line = f"line {error.line}: " if error.line else ""
            raise refusal(result, failed, f"it cannot be mapped with {_flags(failed)}: {line}{error.cause}") from None
    version = result.versions[kinds]
    if version.mapping is None:
        why = version.explanation
        cause = "; ".join(why.obstacles or map(str, why.smaller)) or "none was found within the time limit"
        raise refusal(result, failed, f"it has no mapping with {_flags(failed)}: {cause}")
    if any(each.kind in kinds for each in version.requirements):
        raise refusal(result, failed, "this kernel has no version that does without that")
    return version


def refusal(result: Result, failed: Sequence[Requirement], cause: str) -> InputError:
    """Give the error for arguments that fail these requirements, where `cause` says why no other version can run."""
    return InputError(f"{unmet(failed)}, and {cause}", result.name)


def unmet(failed: Sequence[Requirement]) -> str:
    """Say in words that the arguments fail these requirements."""
    listed = "; and that ".join(map(str, failed))
    return f"these arguments do not meet the program's requirement that {listed}"


def note_on(failed: Sequence[Requirement]) -> str:
    """Give the note that tells the user that another version has run."""
    return f"{unmet(failed)}, so a version that was mapped with {_flags(failed)} ran in its place"


def _options_without(options: Options, failed: Sequence[Requirement]) -> Options:
    """Give the options that do without these requirements.

    The version has another graph, so the options that fix a schedule, a graph or its placement are dropped.
    """
    kinds = {each.kind for each in failed}
    loosened = {
        "may_alias": options.may_alias or "apart" in kinds,
        "relax": sorted({*options.relax, *kinds} - {"apart"}),
    }
    dropped: dict[str, object] = {"schedule": None, "pins": {}, "pin_times": {}, "ii": None, "keep_graph": False}
    return options.model_copy(update=loosened | dropped)


def _flags(failed: Sequence[Requirement]) -> str:
    """Spell the flags of `mapper map` that give a program without these requirements."""
    kinds = dict.fromkeys(each.kind for each in failed)
    return " ".join("--may-alias" if kind == "apart" else f"--relax {kind}" for kind in kinds)
