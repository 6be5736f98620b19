"""Someone keeps saying no: a rule, or the person. No exit code shows either."""

from math import inf

from pua_lib.core.events import TOPIC_SIZE, Call, Prompt
from pua_lib.core.obstacles import FINDINGS, Kind, Obstacle, Round, State

# How many prompts back a complaint may look for the one that it repeats.
ROUNDS = 4
# How many words two prompts about one thing share.
SAME_TOPIC = 3
# How many words a terse prompt has at most.
TERSE = 8


class Refusal(Kind):
    """Hooks, git's among them, or permission rules refuse several calls within ten.

    They count together, since an agent that is refused varies its call, and a rule its words.
    A refusal now and then is a rule doing its job, and one by the person is steering.
    """

    def on_call(self, state: State, call: Call) -> Obstacle | None:
        # Git finds no fault with code, so that was a commit or push hook.
        by_git_hook = call.program == "git" and call.failure_class in FINDINGS
        by_sandbox = call.kind == "edit" and call.failure_class == "permission"
        by_rule = call.outcome == "refused" and call.refused_by != "person"
        if not (by_git_hook or by_sandbox or by_rule):
            return None
        known = state.known("refusal").having_tried(call.command or call.tool)
        if known.sent_with(call) or known.is_shrinking(call, state.edits):
            return known._replace(error_count=call.error_count)
        # To send the same command again is not to heed the rule, so that counts for longer.
        met = known.within(15 if call.shape and call.shape == known.target else 10, state.calls)
        met = met.quoting(call)._replace(error=call.error, error_count=call.error_count)
        return met._replace(signature=call.input or "", target=call.shape)

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        # A rule that lets the same call through at the next try was only a reminder.
        if call.outcome == "ok" and call.input == obstacle.signature:
            return None
        return obstacle if state.calls - obstacle.met < 10 else obstacle._replace(attempts=0)


class Complaint(Kind):
    """The person comes back to say that it is still wrong.

    The request is the first attempt, and each complaint about the work on it is another. Phrases
    alone take two separate reports for one, so a complaint must be tied to an earlier one.
    """

    memory = inf

    def on_prompt(self, state: State, prompt: Prompt) -> Obstacle | None:
        if not _complains(state, prompt):
            return None
        known = state.known("complaint")
        if not (known.attempts and _goes_on(state, prompt)):
            # "Still", after two rounds of edits to one file: the first complaint went unrecognised.
            is_short = _size(prompt) < TOPIC_SIZE
            is_second = is_short and _same_files(state) and prompt.stance == "again"
            tries = 2 if is_second and state.rounds[-1].prompt.stance != "content" else 1
            known = Obstacle("complaint", "complaint", tries, edits=max(state.edits - tries, 0))
        met = known.having_tried(*state.changed_since(known))
        return met._replace(attempts=known.attempts + 1, recent=(state.calls,))

    def after_prompt(self, obstacle: Obstacle, state: State, prompt: Prompt) -> Obstacle | None:
        is_recent = any(each.complains for each in state.rounds)
        return obstacle if is_recent and prompt.stance != "content" else None


def with_prompt(state: State, prompt: Prompt) -> tuple[Round, ...]:
    """A prompt that is sent twice, or added to before any call, makes no new round."""
    *earlier, last = state.rounds
    new = Round(prompt, _complains(state, prompt))
    if last.calls:
        return (*state.rounds, new)[-ROUNDS:]
    return (*earlier, last if last.complains else new)


def _complains(state: State, prompt: Prompt) -> bool:
    last = state.rounds[-1]
    if not last.calls and (last.complains or len(state.rounds) == 1):
        return False
    # Once the person has complained, to describe the same thing again is enough.
    is_repeat = prompt.stance == "neutral" and _goes_on(state, prompt)
    return prompt.stance in ("again", "wrong") or is_repeat


def _goes_on(state: State, prompt: Prompt) -> bool:
    if prompt.stance == "again":
        return True
    # Until a fix has been tried, more words about a fault are only more evidence.
    if state.edits == state.known("complaint").edits:
        return False
    if any(_shared(prompt.pasted, each.prompt.pasted) for each in state.rounds):
        return True
    # Another error than before is progress.
    earlier = (each.prompt for each in state.rounds if each.complains)
    alike = [it for it in earlier if not (it.pasted and prompt.pasted)]
    shared = max((_shared(prompt.topic, it.topic) for it in alike), default=0)
    same_files = _same_files(state)
    if prompt.stance == "neutral":
        return state.rounds[-1].complains and same_files and shared >= SAME_TOPIC
    # "Doesn't work" names no new fault, and someone who has just said "still" need hardly name it.
    last = state.rounds[-1]
    terse = TERSE if same_files and last.prompt.stance == "again" else 0
    is_understood = last.complains and not prompt.pasted and _size(prompt) <= terse
    return is_understood or shared >= SAME_TOPIC - same_files


def _size(prompt: Prompt) -> int:
    return len((prompt.topic or "").split())


def _same_files(state: State) -> bool:
    *before, last = state.rounds
    return any(set(last.files) & set(each.files) for each in before[-1:])


def _shared(one: str | None, other: str | None) -> int:
    return len(set((one or "").split()) & set((other or "").split()))
