"""What costs tokens although nothing fails."""

import pandas as pd

from pua_lib.analysis.gaps.cost import LONG_CONTEXT, OVER_LIMIT, SHORT_PAUSE, Sequel
from pua_lib.analysis.gaps.kind import KNOWN, Advice, Gap, Hit, Kind, hits, names
from pua_lib.core.programs import having

LARGE_OUTPUT, MANY_TOKENS = 20_000, 100_000
# A habit is worth a line from this many hits, and a setting from this many dollars.
HABIT, DOLLARS = 8, 2
NARROWER = {
    "rg": "list files first with `rg -l`, name a folder, and add `--max-columns 200 -m 20`",
    "grep": "list files first with `grep -l`, name a folder, and add `-I -m 20`",
    "Select-String": "name few files, and pipe it to `Select-Object -First 100`",
}


class Polling(Kind):
    """Polls of a running job, and status commands run again, that showed nothing or the same."""

    name, title = "polling", "Polls of {names} bring nothing new"
    per, fewest, burst, is_local = ("host",), 3, 20, True

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        asked = [calls.turn, calls.poll, calls.check.fillna(calls.input)]
        is_same = calls.result == calls.result.groupby(asked, sort=False).shift()
        is_silent = calls.output_size.eq(0).fillna(False)
        of_a_job = calls.poll & calls.outcome.isin(["running", "unknown"]) & (is_same | is_silent)

        waits = calls.waits.fillna(False) | (calls.program.groupby(calls.turn).shift() == "sleep")
        again = is_same & (calls.input == calls.input.shift()) & (calls.outcome == "ok")
        keeps_asking = again & (again.shift(fill_value=False) | again.shift(-1, fill_value=False))
        looks = calls.check_kind.isna() & ~calls.edits & (calls.program != "sleep")
        by_hand = (calls.kind == "shell") & ~calls.poll & looks & (calls.outcome != "running")
        by_hand &= is_same & waits | keeps_asking & ~is_silent
        met = (of_a_job | by_hand) & calls.output_size.notna()
        return hits(met, calls.job, calls.job.mask(calls.poll, ""))

    def advise(self, gap: Gap) -> Advice | None:
        polls = gap.met[gap.met.poll]
        if len(gap.hits) < HABIT or polls.seconds.median() > 60:
            return None
        if len(polls):
            # A long wait for a server, which never ends, would only stall the agent.
            calls = gap.chances("job", "outcome", "poll")
            ended = calls.job[calls.outcome.isin(["ok", "failed"]) & calls.poll]
            can_wait = polls.job.isin(ended).mean() >= 0.5
            return Advice(line=gap.setting(f"poll_{polls.tool.mode()[0]}")) if can_wait else None
        watch = KNOWN[self.name].get(gap.subject)
        return Advice(line=watch and f"Wait with `{watch}` instead of repeating `{gap.subject}`.")

    def evidence(self, hit: Hit) -> str:
        return "the same answer as before" if hit.size else "no output"


class LargeOutput(Kind):
    """Files and diffs are mostly read whole because the task needs them, so they get no advice."""

    name, is_local = "large_output", True

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        is_file = (calls.kind == "read") | calls.job.isin(having("prints"))
        is_search = (calls.kind == "search") | calls.job.isin(having("crawls", "searches"))
        checks = "checks in " + calls.repository.where(calls.check_kind.notna()).astype("str")
        cause = checks.fillna(calls.job).mask(is_search, "search").mask(is_file, "files")
        met = (calls.output_size > LARGE_OUTPUT) & (calls.kind != "subagent")
        return hits(met, calls.file.fillna("").where(is_file, calls.job), cause)

    def lost(self, sequel: Sequel) -> int:
        return 0

    def is_listed(self, gap: Gap) -> bool:
        # A log without token counts can still show a habit.
        return len(gap.hits) >= 3 or sum(hit.tokens or 0 for hit in gap.hits) >= MANY_TOKENS

    def heading(self, gap: Gap) -> str:
        return {
            "files": "Long files are read whole"
            + ", such as {names}" * any(h.subject for h in gap.hits),
            "search": "Broad searches with {names} stay in the context",
        }.get(gap.hits[0].cause, "Large outputs of {names} stay in the context")

    def advise(self, gap: Gap) -> Advice | None:
        # A job that seldom prints much is not worth a detour each time.
        calls = gap.chances("job", "poll")
        large = calls[~calls.poll | calls.is_hit].groupby("job").is_hit
        habits = large.sum()[(large.sum() >= HABIT) & (large.mean() >= 0.05)]
        jobs = [job for job in gap.recurring(lambda hit: hit.job) if job in habits]
        if gap.hits[0].cause.startswith("checks in ") and names(jobs):
            return Advice(
                line=f"Send the output of {names(jobs, 4)} to a file, since it can be very long. "
                "Then read its end, or search it for what you need."
            )
        how = next(filter(None, map(NARROWER.get, jobs)), None)
        return Advice(line=how and f"Keep searches narrow: {how}.")

    def evidence(self, hit: Hit) -> str:
        return f"{hit.size:,.0f} characters of output"


class LongContext(Kind):
    """Its hits are requests to the model, which `cost` finds as it charges them."""

    name, per, work = "long_context", ("host",), "place"

    def is_listed(self, gap: Gap) -> bool:
        return sum(hit.tokens or 0 for hit in gap.hits) >= MANY_TOKENS

    def heading(self, gap: Gap) -> str:
        return {
            OVER_LIMIT: "Work goes on in a context of over 200k tokens in {host}",
            SHORT_PAUSE: "Short pauses outlast the five-minute cache in {host}",
        }.get(gap.subject, "Long sessions are resumed after their cache has expired in {host}")

    def advise(self, gap: Gap) -> Advice | None:
        if sum(hit.weight for hit in gap.hits) < DOLLARS:
            return None
        if gap.subject == SHORT_PAUSE:
            return Advice(gap.setting("long_cache"))
        # Nobody compacts before a break that they did not plan, or to save the last few tokens.
        far = sum(hit.weight for hit in gap.hits if (hit.size or 0) > 1.25 * LONG_CONTEXT) > DOLLARS
        return Advice(gap.setting("compact")) if gap.subject == OVER_LIMIT and far else None

    def evidence(self, hit: Hit) -> str:
        if hit.subject == OVER_LIMIT:
            return f"a request of {hit.size:,.0f} tokens"
        return f"a pause of {(hit.size or 0) / 60:,.0f} min"
