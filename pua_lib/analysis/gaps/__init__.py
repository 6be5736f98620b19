"""Gaps: where an agent's time and money go, and what to install, allow or write down first.

Each kind of gap is one record in `kinds`, of the shape that `kind` describes. `ledger` asks each
for its hits, which `cost` prices and `remedies` follows to what worked next. `ranking` adds them
up. `seen` tells which capabilities each session had.
"""

from pua_lib.analysis.gaps.compare import compare_gaps
from pua_lib.analysis.gaps.ranking import gaps
from pua_lib.analysis.gaps.seen import capabilities
from pua_lib.analysis.gaps.verdicts import adopted_fixes

__all__ = ["adopted_fixes", "capabilities", "compare_gaps", "gaps"]
