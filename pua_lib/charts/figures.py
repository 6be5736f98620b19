"""The look of every figure, in colours that suit a light and a dark page."""

from typing import Any

import pandas as pd
import plotly.io as pio
from plotly.graph_objects import Figure

from pua_lib.charts.text import escape
from pua_lib.messages import shorten
from pua_lib.stats import describe

BLUE, RED, AMBER, GREEN, PURPLE, GREY = COLOURS = (
    "#4c8bd9",
    "#e5534b",
    "#e09b2d",
    "#2fa37c",
    "#9a72d6",
    "#8a919c",
)
_RULE = "rgba(138,145,156,0.22)"
_AXIS = {
    "gridcolor": _RULE,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 10, "font": {"size": 13}},
}
TEMPLATE = {
    "layout": {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#777f8b"},
        "colorway": COLOURS,
        "margin": {"l": 8, "r": 12, "t": 12, "b": 8},
        "xaxis": _AXIS,
        "yaxis": _AXIS | {"ticklabelstandoff": 6},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"align": "left", "bgcolor": "#23272f", "font": {"color": "#ffffff"}},
        "barcornerradius": 3,
        "height": 320,
    }
}
# Plotly has no axis of whole numbers, so on a short one the ticks between them get no label.
WHOLE_ONLY = {
    f"{sign}{n / 10}": "" for sign in ("", "\N{MINUS SIGN}") for n in range(100) if n % 10
}


def use_theme() -> None:
    """Make the site's look plotly's default."""
    import plotly.express as px

    pio.templates["pua"] = TEMPLATE
    pio.templates.default = "pua"
    px.defaults.height = 320


def safe(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy to hand to plotly, which would otherwise take log text in a label for markup."""

    def literal(value: Any) -> Any:
        return str(escape(value)) if isinstance(value, str) else value

    frame = frame.rename(index=literal, columns=literal)
    for name in frame.select_dtypes(["str", "object", "category"]):
        frame[name] = frame[name].map(literal)
    return frame


def bars(
    frame: pd.DataFrame, x: str, y: str, title: str = "", color: str = BLUE, **options: Any
) -> Figure:
    """`px.bar` laid out for a page: horizontal, in the frame's order, with safe, short labels.

    Args:
        frame: A row per bar.
        x: The column of lengths. Counts and `dollars` stand on their bars, and the `rate` of
            `stats` shows as a percentage, with whiskers.
        y: The column of labels.
        title: Of the x axis.
        color: A colour, or a column to colour by.
        options: Passed on to `px.bar`.
    """
    import plotly.express as px

    frame = frame.assign(**{y: frame[y].map(str)})
    labels = frame[y].unique()
    axis: dict[str, Any] = {"title": title or x, "rangemode": "tozero"}
    own: dict[str, Any] = {"template": TEMPLATE, "height": 80 + 30 * len(labels)}
    own |= {"color": color} if color in frame else {"color_discrete_sequence": [color]}
    if x == "rate" and {"low", "high", "hits", "n"} <= set(frame):
        frame = frame.assign(
            bar_above=frame.high - frame.rate,
            bar_below=frame.rate - frame.low,
            bar_words=[describe(row) for _, row in frame.iterrows()],
        )
        own |= {"error_x": "bar_above", "error_x_minus": "bar_below", "opacity": 0.6}
        own["custom_data"] = [y, "bar_words"]
        axis["tickformat"] = ".1~%"
    elif frame[x].dtype.kind in "iu":
        own["text_auto"] = color not in frame and ","
        axis["labelalias"] = WHOLE_ONLY
    elif x == "dollars":
        own["text_auto"], axis["tickprefix"] = "$,.2f", "$"
    figure = px.bar(safe(frame), x, y, orientation="h", **own | options)
    # Or the figure in a short bar is turned on its side, or cut off.
    figure.update_traces(textangle=0, cliponaxis=False)
    if "bar_words" in frame:
        hover = "%{customdata[0]}<br>%{customdata[1]}<extra></extra>"
        figure.update_traces(hovertemplate=hover, error_x={"color": GREY, "thickness": 1.5})
    rows = [str(escape(label)) for label in labels]
    return figure.update_layout(
        dragmode=False,
        legend_title=None,
        xaxis=axis,
        yaxis={
            "title": None,
            "type": "category",
            "categoryorder": "array",
            "categoryarray": rows[::-1],
            "tickvals": rows,
            "ticktext": [escape(shorten(label, 26)) for label in labels],
            "showgrid": False,
        },
    )
