"""What runs the program. A target is a table of facts, and the rewrites that keep a graph within them."""

from mapper.target.model import Target
from mapper.target.neura import NEURA
from mapper.target.zeonica import ZEONICA

TARGETS: dict[str, Target] = {target.name: target for target in (NEURA, ZEONICA)}
