"""What a notebook needs besides pandas and plotly: the theme, the timeline and safe text.

The theme's colours are `BLUE`, `RED`, `AMBER`, `GREEN`, `PURPLE` and `GREY`, each as `#rrggbb`.
"""

from pua_lib.charts.commands import command
from pua_lib.charts.figures import AMBER, BLUE, GREEN, GREY, PURPLE, RED, bars, safe, use_theme
from pua_lib.charts.gaps import fixes, gap_list
from pua_lib.charts.text import enough, link, markup, note, say, source, table
from pua_lib.charts.thresholds import explorer, next_step, scorecard, verdict
from pua_lib.charts.timelines import timeline
from pua_lib.messages import counted, shorten

__all__ = [
    "AMBER",
    "BLUE",
    "GREEN",
    "GREY",
    "PURPLE",
    "RED",
    "bars",
    "command",
    "counted",
    "enough",
    "explorer",
    "fixes",
    "gap_list",
    "link",
    "markup",
    "next_step",
    "note",
    "safe",
    "say",
    "scorecard",
    "shorten",
    "source",
    "table",
    "timeline",
    "use_theme",
    "verdict",
]
