"""What runs the program. A target is a table of facts, and the rewrites that keep a graph within them."""

from mapper.machine.target import Target
from mapper.targets.neura.ops import NEURA
from mapper.targets.zeonica.ops import ZEONICA

TARGETS: dict[str, Target] = {target.name: target for target in (NEURA, ZEONICA)}
