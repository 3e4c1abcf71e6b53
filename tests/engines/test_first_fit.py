"""First fit, held against the machine's rules and against the exact model."""

import random

from mapper.ir.mapping import Lifetime, Tile
from mapper.regalloc.exact import GroupModel
from mapper.regalloc.first_fit import first_fit
from mapper.support.clock import Clock

BANKS = (range(3), range(8, 11))


def random_lifetime(value, ii, chance):
    written = chance.randrange(3 * ii)
    reads = sorted(chance.sample(range(written + 1, written + ii + 1), chance.choice((1, 1, 2))))
    return Lifetime(value, Tile(0, 0), written, tuple(reads), -1)


def test_first_fit_breaks_no_rule_and_seldom_misses_an_allocation():
    chance, found, possible = random.Random(0), 0, 0
    for _ in range(300):
        ii = chance.randrange(3, 9)
        lifetimes = [random_lifetime(value, ii, chance) for value in range(chance.randrange(2, 8))]
        alone = [chance.random() < 0.1 for _ in lifetimes]
        registers = first_fit(lifetimes, alone, BANKS, ii)
        uses = []
        for each, is_alone, register in zip(lifetimes, alone, registers, strict=False):
            held = range(ii) if is_alone else range(each.written, each.reads[-1])
            uses += [("register", register, time % ii) for time in held]
            uses += [("read", register // 8, time % ii) for time in each.reads]
            uses.append(("write", register // 8, each.written % ii))
        assert len(uses) == len(set(uses))
        assert len(registers) in (0, len(lifetimes))
        found += bool(registers)
        possible += bool(GroupModel(lifetimes, alone, BANKS, ii).solve(Clock()))
    assert 100 < 0.97 * possible <= found <= possible
