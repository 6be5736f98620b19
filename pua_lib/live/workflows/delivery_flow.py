"""A delivery in a live session, which its sub-agents share: their calls, tasks and stops."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pua_lib import files, home
from pua_lib.codec import decode, encode
from pua_lib.core.events import Call, Intent, Interrupt
from pua_lib.detect.digest import digest
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.words import observe_stop
from pua_lib.errors import PuaError
from pua_lib.hosts.common import first
from pua_lib.live.turn import Turn
from pua_lib.live.workflows import delivery_file
from pua_lib.workflows import trail
from pua_lib.workflows.delivery import events, machine
from pua_lib.workflows.delivery.prompts import command_in, role_of
from pua_lib.workflows.delivery.proposals import fault_of, observe_proposal, read_proposal
from pua_lib.workflows.delivery.state import Lease, State
from pua_lib.workflows.delivery.work import observe_task, observe_work

Stored = TypeVar("Stored")


class Run(NamedTuple):
    state: State
    scope: events.Scope
    # Whether the agent is in the middle of a turn, and so could be running a command.
    working: bool = False
    # Tasks that were handed out, whose sub-agents have yet to start.
    waiting: tuple[events.Delegation, ...] = ()
    # Trailers from sub-agents' hooks, for the parent's log.
    unsent: tuple[str, ...] = ()


class Flow:
    """One hook or command."""

    def __init__(self, turn: Turn, run: Run) -> None:
        self.turn, self.run = turn, run
        # The sub-agent whose hook it is.
        self.child = turn.agent.parent and turn.agent.id

    def update(self, **fields: Any) -> None:
        self.run = self.run._replace(**fields)

    def step(self, event: object) -> Sequence[events.Decision]:
        state, decisions = machine.step(self.run.state, event, self.turn.policy, self.child)
        self.update(state=state)
        return decisions

    def next_step(self) -> str:
        return self.turn.voice(f"delivery_next.{self.run.state.next_step}")

    def paths(self) -> str:
        scope = self.run.scope
        return ", ".join(path.removeprefix(f"{scope.root}/") for path in scope.paths or ())

    def recall(self) -> None:
        if self.turn.payload.source == "compact":
            self.turn.tell("delivery", self.turn.voice("delivery.rules"), self.next_step())
            return
        self.step(reload := events.Delivery(action="reload"))
        self.update(working=False, waiting=())
        self.turn.tell("delivery", self.turn.voice("delivery.reloaded"), trail.write(reload))
        self.turn.notices.append("pua: reopening the session ended delivery's approvals.")

    def ended(self) -> None:
        self.step(Interrupt())
        self.update(working=False)

    def intent(self) -> None:
        if not self.turn.asked or self.turn.objections:
            return
        exchange, call = self.turn.asked
        self.update(working=self.run.working or not self.child)
        if (move := command_in(exchange)) in machine.PERSON_ONLY:
            trailers = map(trail.write, self.step(events.Delivery(action=move, by_person=False)))
            self.turn.hold("delivery", self.turn.voice("delivery.person_only"), *trailers)
        elif exchange.kind == "subagent":
            own, asked = self.turn.agent.model, first(exchange.arguments, "model")
            # Claude Code takes a family's name for a model.
            model = own if asked == "inherit" or (asked and asked in own) else asked
            task = observe_task(exchange.uid or "", role_of(exchange), self.run.scope, model, own)
            if self._may_start(task) and self.turn.hooks.reports_subagents:
                self.update(waiting=(*self.run.waiting, task))
        else:
            self._object(self.step(Intent(self._described(exchange, call))))

    def results(self) -> None:
        for exchange, call in self.turn.answered:
            self.step(self._described(exchange, call))
            if call.kind == "subagent" and call.outcome not in ("ok", "running"):
                self.update(waiting=tuple(t for t in self.run.waiting if t.task != call.uid))
        if self.run.unsent and not self.child:
            self.turn.tell("delivery", *self.run.unsent)
            self.update(unsent=())

    def child_started(self) -> None:
        """No host says which call a sub-agent comes from, so they are matched in order."""
        task, *later = self.run.waiting or (events.Delegation(role="readonly"),)
        self.update(waiting=tuple(later))
        self._report(task._replace(task=self.turn.agent.id))
        self.turn.tell("delivery", self.turn.voice(f"delivery.{task.role}", paths=self.paths()))

    def child_stopped(self) -> None:
        self._report(events.Delegation(task=self.turn.agent.id, status="completed"))

    def stop(self) -> None:
        turn, reply = self.turn, self.turn.payload.last_message
        try:
            self._propose(reply)
        except PuaError as error:
            if turn.payload.held_before:
                turn.notices.append(f"pua: the proposal cannot be approved: {error}.")
            else:
                turn.hold("delivery", turn.voice("delivery.unsound", why=error), self.next_step())
        before = self.run.state.stage
        self._object(decisions := self.step(observe_stop(reply, None, turn.time)), stopping=True)
        if before != self.run.state.stage == "delivered":
            turn.notices.append("pua: delivered, with checks that passed after the last edit.")
        elif any(isinstance(each, events.Unknown) for each in decisions):
            turn.notices.append("pua: not delivered (it is unknown whether the checks passed).")
        self.update(working=bool(turn.objections))

    def _propose(self, reply: str) -> None:
        if not (proposal := read_proposal(reply)):
            return
        turn, subject = self.turn, proposal.subject
        event, scope = observe_proposal(proposal, self.run.scope.root)
        event = event._replace(fault=fault_of(proposal, scope))
        for decision in self.step(event):
            if isinstance(decision, events.Refused):
                raise PuaError("the design is not approved yet")
            if isinstance(decision, events.Violation):
                turn.tell("delivery", trail.write(event))
                raise PuaError(str(decision.fault).replace("_", " "))
        self.update(scope=scope)
        turn.tell("delivery", trail.write(event), trail.write(scope))
        # The person must see the paths that the hook took, whatever the reply says around them.
        paths = f", which may change {self.paths()}" if subject == "implementation" else ""
        turn.notices.append(f"pua: type `approve {subject}` to approve the {subject}{paths}.")

    def _may_start(self, task: events.Delegation) -> bool:
        """Judge a task now, when it can still be denied. It starts only if its sub-agent does."""
        state = self.run.state
        for each in (*self.run.waiting, task):
            state, decisions = machine.step(state, each, self.turn.policy)
        self._object(decisions)
        return not events.blocks(decisions)

    def _object(self, decisions: Sequence[events.Decision], stopping: bool = False) -> None:
        """Record, warn or block, as each broken rule's action says."""
        turn = self.turn
        for each in decisions:
            if not isinstance(each, events.Violation):
                continue
            turn.record("violation", each.action != "record", rule=each.rule, action=each.action)
            if each.action == "record":
                continue
            rule = turn.voice(f"delivery_rule.{each.rule}", paths=self.paths())
            outcome = "" if stopping else turn.voice(f"action.{each.action}")
            speak = turn.hold if each.action == "block" else turn.tell
            speak("delivery", rule, outcome, trail.write(each))
            if stopping and each.action == "warn":
                turn.notices.append(f"pua: not delivered ({each.rule.replace('_', ' ')}).")

    def _report(self, event: events.Delegation) -> None:
        before = self.run.state.tasks
        self.step(event)
        if self.run.state.tasks != before:
            self.update(unsent=(*self.run.unsent, trail.write(event)))

    def _described(self, exchange: Exchange, call: Call) -> Call:
        described, call = observe_work(call, exchange, self.run.scope, self.turn.payload.folder)
        self.step(described or events.Delivery(action="describe"))
        return call


@contextmanager
def opened(turn: Turn) -> Iterator[Flow]:
    """Go on with the session's run, if there is one. All take turns, since they share leases."""
    agent, file, leases = turn.agent, delivery_file(turn), home.path("leases")
    fresh = Run(State(agent.parent or agent.id), events.Scope(agent.folder))
    with files.locked(leases):
        # Damage must not lift the rules, so it costs the approvals instead.
        run = _read(file, fresh, fresh._replace(state=fresh.state.after("shape")))
        lease_file = leases / f"{digest(str(Path(run.scope.root).resolve()))}.json"
        lease = _read(lease_file, Lease(), Lease())
        before = run._replace(state=run.state._replace(lease=lease))
        yield (flow := Flow(turn, before))
        state = flow.run.state
        if state.lease != lease:
            files.write(lease_file, json.dumps(encode(state.lease)))
        if state.stage == "off":
            file.unlink(missing_ok=True)
        elif flow.run != before:
            files.write(file, json.dumps(encode(flow.run)))


def _read(file: Path, missing: Stored, damaged: Stored) -> Stored:
    if (text := files.read(file)) is None:
        return missing
    try:
        found: Stored = decode(json.loads(text), type(missing))
    except (ValueError, RecursionError) as error:
        home.report(f"{file} was unreadable, and starts afresh: {error}")
        file.replace(file.with_suffix(".damaged"))
        files.write(file, json.dumps(encode(damaged)))
        return damaged
    return found
