"""`mapper lower` shows every step."""

import re

import pytest

from mapper import InputError
from mapper.cli.lower import lower_command
from mapper.loops.notation import kinds
from tests.support import EXAMPLES, ROOT


@pytest.fixture
def lower(capsys):
    def run(name, **flags):
        lower_command(EXAMPLES / f"{name}.c", **flags)
        return capsys.readouterr().out

    return run


def test_the_manual_and_the_help_name_every_step(lower):
    """A primitive is one file, so its step needs no entry. `--after all` shows it."""
    steps = re.findall(r"^// after ([a-z-]+)$", lower("fir", after="all", unroll=2), re.MULTILINE)
    sources = "".join(
        file.read_text() for name in ("loops", "optimiser") for file in (ROOT / "mapper" / name).rglob("*.py")
    )
    steps += re.findall(r'\.then\(\s*"([a-z-]+)"', sources)
    steps = set(steps) - {kind.step or kind.name for kind in kinds().values()}
    manual = (ROOT / "docs" / "command-line.md").read_text()
    assert {"fold-again", "hoist", "flatten", "order"} < steps
    assert [step for step in steps if f"`{step}`" not in manual or step not in lower_command.__doc__] == []


def test_a_step_is_shown_from_the_first_recipe_that_has_it_or_from_the_one_named(lower):
    assert lower("bicg", after="promote").startswith('nest "kernel"(')
    with pytest.raises(InputError) as known:
        lower("fir", recipe="?")
    unrolled = re.search(r"'(flattened, unrolled by \d+)'", str(known.value))[1]
    loads = [lower("fir", after="regroup", recipe=r).count("load") for r in (None, unrolled)]
    assert loads == [2, 2 * int(unrolled.split()[-1])]


def test_the_last_step_shows_the_orderings(lower):
    assert "ordered_after" in lower("histogram", after="order")


@pytest.mark.parametrize(
    ("flags", "message"), [({"after": "x"}, "no step 'x'; use input, .* flatten"), ({"recipe": "x"}, "use 'plain' or")]
)
def test_an_unknown_name_is_told_the_known_ones(lower, flags, message):
    with pytest.raises(InputError, match=message):
        lower("fir", **flags)


def test_the_schedules_are_listed_with_the_labels_that_they_use(lower):
    lines = lower("bicg", schedules=True).splitlines()
    assert [line.split(":")[0] for line in lines[:3]] == ["L1", "L2", "  L3"]
    assert lines[lines.index("flattened, updates kept in registers") + 1].startswith("    promote(L3)")


def test_a_schedule_is_followed_to_the_last_step(lower):
    assert lower("fir", schedule="unroll(L1, 3)").count("neura.load") == 6
