"""Sentences and tables in which log text is only ever text."""

import json
import re
from collections.abc import Iterable
from html import unescape
from numbers import Integral
from string import Formatter
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from pua_lib.core.policy import Policy
from pua_lib.messages import shorten
from pua_lib.store.filters import Filters
from pua_lib.store.logs import Logs, old_rules_notice

# All that HTML, Markdown or plotly could act on. An underscore inside a word means nothing.
_ACTIVE = re.compile(r"""[&<>"'`*\[\]\\|${}]|(?<![^\W_])_|_(?![^\W_])""")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# With these, JupyterLab does not typeset what stands between two dollar signs.
_NO_MATH = "tex2jax_ignore mathjax_ignore"
# Only these four, since a whole Markdown parser would act on the signs in `{:>5}`.
_INLINE = {
    r"`(.+?)`": r"<code>\1</code>",
    r"\*\*(.+?)\*\*": r"<b>\1</b>",
    r"\*(\S[^*]*?)\*": r"<i>\1</i>",
    r"\[([^\]]+)\]\(([^)]+)\)": r'<a href="\2">\1</a>',
}
NEVER_PRIVATE = ("mine", "no_cache", "since", "until", "host")


class Html(str):
    """Markup that we wrote. Any other string is taken for log text."""

    def _repr_html_(self) -> str:
        return str(self)


def escape(value: object) -> Html:
    """The value as markup that shows it literally: in HTML, in Markdown and in a plotly label."""
    if isinstance(value, Html):
        return value
    text = _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", _UNPRINTABLE.sub(" ", str(value)))
    return Html(text.replace("\n", "&#10;"))


class _Escaping(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Html):
            return value
        whole = isinstance(value, Integral) and not isinstance(value, bool)
        return escape(format(value, format_spec or ("," if whole else "")))


def markup(template: str, *values: object) -> Html:
    """Fill your own HTML as `str.format` does, escaping the values. `say` and `table` keep it."""
    return Html(_Escaping().format(template, *values))


def join(parts: Iterable[object]) -> Html:
    return Html("".join(map(escape, parts)))


def _display(content: Html, **metadata: str) -> None:
    from IPython.display import HTML, display

    display(HTML(f'<div class="{_NO_MATH}">{content}</div>'), metadata=metadata)


def _sentence(template: str, values: Iterable[object]) -> Html:
    for pattern, tags in _INLINE.items():
        template = re.sub(pattern, tags, template)
    return markup(template, *values)


def say(template: str, *values: object) -> None:
    """Show a finding: `say("**{}** fails {:.0%} of the time.", name, rate)`.

    The template may hold HTML, and Markdown's bold, italics, code and links. The values are
    escaped, so never put log text in the template.
    """
    _display(markup('<p class="pua-lead">{}</p>', _sentence(template, values)))


def note(template: str, *values: object) -> None:
    """Like `say`, for a caption or a caveat."""
    small = '<p class="pua-note" style="font-size:0.88em">{}</p>'
    _display(markup(small, _sentence(template, values)))


def enough(condition: object, needs: str) -> bool:
    """Whether a section can be shown. If not, say what it needs: `if enough(n > 9, "10 calls")`.

    A site leaves out a `##` section that shows nothing else, and a page whose opening does not.
    """
    if not condition:
        said = markup('<p class="pua-needs">Too little data: this needs {}.</p>', needs)
        _display(said, needs=needs)
    return bool(condition)


def link(session: str, index: Any = None, label: str | None = None, why: str | None = None) -> Html:
    """A session's short id, or a label. On the site it opens the timeline at the call `index`.

    Above that call stands `why`, as plain text, with each other call that it names as `call 12`.
    """
    place = {"session": session} | ({} if pd.isna(index) else {"call": str(int(index))})
    place |= {"why": why} if why and "call" in place else {}
    # JupyterLab has no timeline page, so only the site's build turns this into an `href`.
    anchor = '<a data-href="timeline.html#{}" title="{}">{}</a>'
    return markup(anchor, urlencode(place), session, label or shorten(session, 16))


def table(frame: pd.DataFrame, limit: int = 200, show: Iterable[str] = (), **formats: Any) -> None:
    """Show the first rows of a frame, without its index and its wholly unknown columns.

    On a site, the whole frame can be downloaded as CSV.

    Args:
        frame: Any DataFrame.
        limit: How many rows to show.
        show: The columns to show, if not all.
        formats: For a column, a template for `markup` or a function of the row:
            `table(rows, rate="{:.0%}", session=lambda row: link(row.session))`.
    """
    shown = frame.head(limit)[list(show) or frame.columns].dropna(axis="columns", how="all")
    sides = [("right" if shown[name].dtype.kind in "iuf" else "left") for name in shown]

    def cell(row: "pd.Series[Any]", name: Any) -> object:
        form, value = formats.get(name, "{}"), row[name]
        return form(row) if callable(form) else "" if pd.isna(value) else markup(form, value)

    def line(tag: str, values: list[Any]) -> Html:
        template = f'<{tag} style="text-align:{{}}">{{}}</{tag}>'
        return markup("<tr>{}</tr>", join(map(markup, [template] * len(sides), sides, values)))

    head = line(
        "th", [(text := str(name).replace("_", " "))[:1].upper() + text[1:] for name in shown]
    )
    # Not `iterrows`, which would turn our markup into plain text.
    rows = (
        pd.Series(values, frame.columns, object, name)
        for name, *values in frame.head(limit).itertuples()
    )
    body = join(line("td", [cell(row, name) for name in shown]) for row in rows)
    whole = '<table data-rows="{}"><thead>{}</thead><tbody>{}</tbody></table>'
    _display(markup(whole, _as_json(frame), head, body))
    if len(frame) > limit:
        note("The first {} of {} rows.", limit, len(frame))


def _as_json(frame: pd.DataFrame) -> str:
    """The heading and the rows, for `assets/tables.js`."""

    def plain(value: object) -> object:
        return unescape(re.sub("<[^>]*>", "", value)) if isinstance(value, Html) else value

    values = frame.astype(object).map(plain)
    rows = json.loads(values.to_json(orient="values", date_format="iso", default_handler=str))
    return json.dumps([list(map(str, frame.columns)), *rows], separators=(",", ":"))


def filters(logs: Logs) -> Html:
    """That the logs were filtered, if they were. Text-free logs keep private values back."""
    given = [
        f"--{name} {each if logs.text or name in NEVER_PRIVATE else '…'}"
        for name in Filters._fields
        if (value := logs.arguments.get(name))
        for each in (value if isinstance(value, list) else [value])
    ]
    notice = (
        " <b>Filtered</b> by <code>{}</code>. Filters keep whole sessions, "
        "so calls from other days or models may count."
    )
    return markup(notice if given else "", " ".join(given))


def source(logs: Logs, policy: Policy | None = None) -> Html:
    """Whose logs these are, whether pages quote them, the policy and filters. A site adds it."""
    whose = (
        "<b>Bundled public logs</b>, not yours: for those, run <code>pua report --mine</code>."
        if logs.bundled
        else "<b>Your logs.</b>"
    )
    text = (
        "Pages hold paths and excerpts; to publish them, build with <code>--no-text</code>."
        if logs.text
        else "Text-free: private names are numbers."
    )
    stale = f" {old_rules_notice(logs)}".rstrip()
    named = markup(" Policy: <code>{}</code>.", policy.name) if policy else ""
    return Html(f'<p class="pua-source">{whose} {text}{stale}{named}{filters(logs)}</p>')
