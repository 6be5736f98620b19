"""The parts of the home page: totals, fixes, the tuner's answer, findings and a session."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from pua_lib.analysis.claims import UNBACKED, claims
from pua_lib.analysis.comparisons import rank_sessions
from pua_lib.analysis.episodes import LOOP, episodes
from pua_lib.analysis.gaps import gaps
from pua_lib.analysis.gaps.wording import Gap, describe_cost, describe_seen
from pua_lib.analysis.rates import Rate, percent, share
from pua_lib.analysis.tuning.result import tune
from pua_lib.analysis.tuning.wording import nouns
from pua_lib.charts import link, markup, timeline
from pua_lib.charts.text import Html
from pua_lib.messages import counted
from pua_lib.site.notebooks import embed
from pua_lib.site.report import Report

_PEAK = "The session's longest run of failures ends here."
_NO_CALLS = '<p class="pua-needs">Too little data: this needs a finished tool call.</p>'
_PASTE = (
    "<p>Tell the agent, in its AGENTS.md or CLAUDE.md:</p>"
    '<pre class="pua-paste"><code>{}</code></pre>'
)
# The tuner's own headline says "keep your policy", which here would read as advice against `stuck`.
_TUNING_GAIN = {
    "collect": "There are too few to tell",
    "keep": "Not clearly",
    "switch": "Yes",
}


class Card(NamedTuple):
    """Plain text. `figure` and `claim` read as one sentence."""

    figure: str
    claim: str
    evidence: str
    link: str
    action: str


def totals(report: Report) -> str:
    sessions, calls = report.logs.sessions, report.logs.calls
    figures = {
        "session" if len(sessions) == 1 else "sessions": len(sessions),
        "tool call" if len(calls) == 1 else "tool calls": len(calls),
        "failed": calls.outcome.eq("failed").sum(),
        "refused": calls.outcome.eq("refused").sum(),
    }
    tiles = (markup("<div><b>{}</b> {}</div>", value, name) for name, value in figures.items())
    return f'<div class="pua-tiles">{"".join(tiles)}</div>\n\n{_unread(report)}'


def fixes(report: Report) -> str:
    found = gaps(report.logs, report.policy)
    worth = found[found.headline]
    if worth.empty:
        rest = ' <a href="gaps.ipynb">The gaps that were found</a> are small or gone.'
        nothing = "<b>Nothing needs fixing</b>: no setting or instruction would save much here."
        return f'<p class="pua-lead">{nothing}{rest if len(found) else ""}</p>'
    sessions = set(report.logs.calls.session.unique())
    items = "".join(_fix(gap, sessions) for gap in worth.head(3).to_dict("records"))
    more = markup(
        '<p class="pua-note">Costs are estimates of what a fix could have saved, at list prices. '
        '<a href="gaps.ipynb#what-to-fix-first">See every gap</a>: {} of {} worth a change.</p>',
        len(worth),
        len(found),
    )
    return f'<ol class="pua-fixes">{items}</ol>\n\n{more}'


def tuning(report: Report) -> str:
    nudged = report.steps.session[report.steps.nudge].nunique()
    found = tune(report.logs, report.policy).figures
    answer = markup(
        '<p class="pua-lead">This report replays <code>{}</code>, which would nudge {} of {}. '
        "Would a policy fitted to these logs be better at foreseeing {}? <b>{}.</b> "
        '<a href="tuning.ipynb">See the comparison</a>.</p>',
        *(report.policy.name, nudged, counted(len(report.logs.sessions), "session")),
        *(nouns(found)[0], _TUNING_GAIN[found["advice"]]),
    )
    rows = [
        markup(
            "<tr><td>{}</td><td>{}</td><td>{:.1%} ({:.1%} to {:.1%})</td><td>{:.1%}</td></tr>",
            *(model.rpartition("/")[2], each["positives"], each["tuned"]["recall"]),
            *(*each["tuned"]["recall_interval"], each["rivals"]["step_count"]),
        )
        for model, each in found.get("per_model", {}).items()
    ]
    if not rows:
        return answer
    head = markup(
        "<tr><th>Model</th><th>{}</th><th>Caught by a fit to it</th><th>By step count</th></tr>",
        nouns(found)[0].capitalize(),
    )
    wins = sum(each["beats_step_count"] for each in found["per_model"].values())
    return (
        f"{answer}\n\n<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>\n\n"
        '<p class="pua-note">The share that each rule catches, out of sample, with a 95% interval. '
        "Step count nudges every session that grows long, with as many false alarms. Tuning is "
        f"shown to beat it for {wins} of {counted(len(rows), 'model')}.</p>"
    )


def findings(report: Report) -> str:
    finders = (_failures, _unseen_loops, _unchecked_claims)
    template = '<div><p><b>{}</b> {}</p><p>{}</p><a href="{}">{}</a></div>'
    cards = "".join(markup(template, *card) for find in finders for card in find(report))
    return f'<div class="pua-findings">{cards}</div>' if cards else _NO_CALLS


def hardest(report: Report) -> str:
    """The whole section, since there is none if no session came under pressure."""
    pressed = rank_sessions(report.logs, report.steps).query("under_pressure > 0")
    if pressed.empty:
        return ""
    row = pressed.iloc[0]
    sentence = markup(
        '<p class="pua-lead">Session {} made {} with {}. It peaked at <b>L{}</b>, '
        "with {} and {}.</p>",
        link(row.session, row.peak_call, why=_PEAK),
        *(counted(row.calls, "call"), counted(row.failures, "failure"), row.peak_level),
        *(counted(row.nudges, "nudge"), counted(row.breakthroughs, "breakthrough")),
    )
    caption = "Failures raise the [pressure](pressure.md) from L0 to L4, and each rise is a nudge."
    figure = embed(timeline(report.steps, row.session))
    return "\n\n".join(["## The session most worth a look", sentence, figure, caption])


def _evidence(rate: Rate, noun: str) -> str:
    return f"{rate.hits:,} of {counted(rate.n, noun)}; 95% interval {rate.interval}."


def _coded(text: str, sessions: Container[str] = ()) -> Html:
    """What stands between backticks is code, or a link if it is one of the sessions."""
    parts: list[str] = text.split("`")
    parts[1::2] = (
        link(part) if part in sessions else markup("<code>{}</code>", part) for part in parts[1::2]
    )
    return markup("{}" * len(parts), *parts)


def _fix(gap: Gap, sessions: Container[str]) -> Html:
    advice = []
    if isinstance(gap["change"], str):
        advice.append(markup("<p>{}</p>", _coded(gap["change"], sessions)))
    if isinstance(gap["instruction"], str):
        advice.append(markup(_PASTE, gap["instruction"]))
    case, why = gap["examples"][0], f"Gap: {gap['title'].replace('`', '')}"
    return markup(
        '<li><p><b>{}</b></p><p class="pua-note">Cost <b>{}</b>. Seen {}. {}</p>{}</li>',
        *(_coded(gap["title"]), describe_cost(gap), describe_seen(gap)),
        link(case["session"], case["index"], "See an example", why),
        Html("".join(advice)),
    )


def _failures(report: Report) -> Iterator[Card]:
    calls = report.steps.query("outcome in ['ok', 'failed']")
    failed, masked = share(calls.outcome == "failed", calls.session), calls.masked.sum()
    if failed.n:
        yield Card(
            percent(failed.value),
            "of calls failed",
            _evidence(failed, "finished call")
            + (f" Exit code 0 hid {masked:,} of the failures." if masked else ""),
            "overview.ipynb",
            "See what goes wrong" if failed.hits else "See what was read",
        )


def _unseen_loops(report: Report) -> Iterator[Card]:
    loops = episodes(report.logs).query(f"failures >= {LOOP}").explode("failed_at")
    failures = loops[["session", "start"]].assign(index=loops.failed_at.astype(int))
    levels = failures.merge(report.steps[["session", "index", "level"]])
    peaks = levels.groupby(["session", "start"], as_index=False)[["level"]].max()
    unseen = share(peaks.level == 0, peaks.session)
    if unseen.hits:
        yield Card(
            percent(unseen.value),
            f"of retry loops go unseen by the {report.policy.name} policy",
            f"{_evidence(unseen, 'loop')} "
            "In each, one check failed three times or more with no pass between.",
            "patterns.ipynb#which-retry-loops-go-unseen",
            "See what each preset misses",
        )


def _unchecked_claims(report: Report) -> Iterator[Card]:
    found = claims(report.logs)
    unbacked = share(found.evidence.isin(UNBACKED), found.session)
    unknown = found.evidence.eq("unknown").sum()
    if unbacked.hits:
        yield Card(
            percent(unbacked.value),
            "of claims of success had a failed check, or no check, since the last edit",
            f"{_evidence(unbacked, 'claim')} Claims are recognised by their wording."
            + (f" For {unknown:,} more, the log cannot show." if unknown else ""),
            "patterns.ipynb#was-the-work-checked-before-it-was-called-done",
            "See the claims",
        )


def _unread(report: Report) -> str:
    problems = report.logs.problems
    if problems.empty:
        return ""
    blind = problems.log[problems.kind.isin(["no_calls", "unknown_outcomes"])].nunique()
    warning = "<b>{} gave no calls or mostly unknown outcomes</b>, so failures there are missed. "
    return markup(
        '<p class="pua-note">{}{} had something left out of these figures: '
        '<a href="overview.ipynb#what-could-not-be-read">see what and why</a>.</p>',
        markup(warning, counted(blind, "log")) if blind else "",
        counted(problems.log.nunique(), "file"),
    )
