"""Gaps: where an agent's time and money go, and what to install, allow or write down first.

`hits` finds the calls that met a gap, `cost` charges them, `remedies` learns what worked next,
and `ledger` joins the three. `ranking` adds it all up, `fixes` words it from `advice.toml`, and
`compare` sets two periods side by side. `seen` tells which capabilities each session had.
"""

from pua_lib.analysis.gaps.compare import compare_gaps
from pua_lib.analysis.gaps.ranking import gaps
from pua_lib.analysis.gaps.seen import capabilities
from pua_lib.analysis.gaps.verdicts import adopted_fixes

__all__ = ["adopted_fixes", "capabilities", "compare_gaps", "gaps"]
