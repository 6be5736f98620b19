"""The stages, the state of one parent session, and the writer lease."""

from typing import NamedTuple

from pua_lib.core.table import ANY, follow
from pua_lib.workflows.delivery.events import Decision, Effect, Findings, Role, Subject, TaskStatus
from pua_lib.workflows.delivery.evidence import State as Evidence

APPROVED = ("developing", "checked", "reviewing", "delivered")
TRANSITIONS = {
    ("off", "shape"): "shaping",
    ("shaping", "propose design"): "design proposed",
    (ANY, "propose design"): "design proposed",
    ("design proposed", "feedback"): "shaping",
    ("design proposed", "approve"): "planning",
    **{
        (stage, "propose implementation"): "plan proposed"
        for stage in ("planning", "plan proposed", *APPROVED)
    },
    ("plan proposed", "feedback"): "planning",
    ("plan proposed", "approve"): "developing",
    (ANY, "propose both"): "both proposed",
    ("both proposed", "feedback"): "shaping",
    ("both proposed", "approve"): "developing",
    ("developing", "checks pass"): "checked",
    ("checked", "edit or failure"): "developing",
    ("developing", "review"): "reviewing",
    ("checked", "review"): "reviewing",
    ("delivered", "review"): "reviewing",
    ("reviewing", "review ends"): "developing",
    ("checked", "deliver"): "delivered",
    ("delivered", "edit or failure"): "developing",
    (ANY, "reload"): "shaping",
    (ANY, "exit"): "off",
}
NEXT = {
    "off": "shape",
    "shaping": "propose design",
    "design proposed": "approve design",
    "planning": "propose implementation",
    "plan proposed": "approve implementation",
    "both proposed": "approve",
    "developing": "develop and check",
    "checked": "review or deliver",
    "reviewing": "wait",
    "delivered": "exit",
}


class Lease(NamedTuple):
    """The writer lease: one writer in a workspace at a time.

    - A parent takes a free lease, and gives it back when its turn ends.
    - A child never takes it: the parent hands it over, and gets it back when the child completes.
    - It never expires. What a crash leaves behind stays until the person unlocks it.
    """

    # A parent's session or a child's task.
    holder: str | None = None
    # False where a log does not show whether a crashed holder gave it back.
    certain: bool = True

    def take(self, parent: str) -> tuple["Lease", Findings]:
        if self.holder in (None, parent):
            return Lease(parent), {}
        if self.certain:
            return self, {"two_writers": True}
        return Lease(parent), {"two_writers": None}

    def use(self, child: str) -> Findings:
        return {"two_writers" if self.holder else "no_lease": self.holder != child}

    def hand_over(self, parent: str, child: str) -> "Lease":
        return Lease(child) if self.holder == parent else self

    def release(self, holder: str, released: bool | None = True) -> "Lease":
        if self.holder != holder or released is False:
            return self
        return Lease() if released else Lease(holder, certain=False)


class Task(NamedTuple):
    task: str
    role: Role
    status: TaskStatus = "running"
    # One batch for each approved design. A read-only task belongs to none.
    batch: int | None = None
    attempt: int = 1
    model: str | None = None
    calls: int = 0
    failed_calls: int = 0


class Design(NamedTuple):
    """The latest sound design proposal."""

    ref: str | None
    subject: Subject
    documents: str | None


class State(NamedTuple):
    # The name under which this session holds the lease.
    session: str = "parent"
    stage: str = "off"
    paused: bool = False
    design: Design | None = None
    proposal: str | None = None
    batch: int = 0
    # What the person has allowed ("commit", "push"), and whether it was done in this turn.
    allowed: tuple[str, ...] = ()
    published: bool = False
    # Whether a stop has been held since the person last spoke.
    held: bool = False
    described: str | None = None
    effect: Effect | None = None
    tasks: tuple[Task, ...] = ()
    evidence: Evidence = Evidence()
    # It belongs to the workspace: sessions that share one must be given the same lease.
    lease: Lease = Lease()

    @property
    def approved(self) -> bool:
        return self.stage in APPROVED

    @property
    def running(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if task.status == "running")

    @property
    def left_locked(self) -> bool:
        """Whether a crashed child of this session still has the lease."""
        crashed = [task.task for task in self.tasks if task.status == "crashed"]
        return self.lease.certain and self.lease.holder in crashed

    @property
    def next_step(self) -> str:
        urgent = {"unlock": self.left_locked, "wait": self.running, "resume": self.paused}
        return next((step for step, applies in urgent.items() if applies), NEXT[self.stage])

    def after(self, trigger: str) -> "State":
        return self._replace(stage=follow(TRANSITIONS, self.stage, trigger) or self.stage)


StateAndDecisions = tuple[State, tuple[Decision, ...]]
