"""`mapper lower` shows every step."""

import re

import pytest

from mapper import InputError
from mapper.cli.lower import lower_command
from tests.support import EXAMPLES, ROOT


@pytest.fixture
def lower(capsys):
    def run(name, **flags):
        lower_command(EXAMPLES / f"{name}.c", **flags)
        return capsys.readouterr().out

    return run


def test_the_manual_and_the_help_name_every_step(lower):
    steps = re.findall(r"^// after ([a-z-]+)$", lower("fir", after="all", unroll=2), re.MULTILINE)
    sources = "".join(file.read_text() for file in (ROOT / "mapper" / "dfg").rglob("*.py"))
    steps += re.findall(r'\.then\(\s*"([a-z-]+)"', sources)
    manual = (ROOT / "docs" / "command-line.md").read_text()
    assert {"fold-again", "unroll", "jam", "fusion", "order"} < set(steps)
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
