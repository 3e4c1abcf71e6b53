"""What runs the program. A target is a table of facts, and the rewrites that keep a graph within them."""

from mapper.machine.targets.model import Target
from mapper.machine.targets.neura import NEURA
from mapper.machine.targets.zeonica import ZEONICA

TARGETS: dict[str, Target] = {target.name: target for target in (NEURA, ZEONICA)}
