"""What a site is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pua_lib.core.policy import Policy
from pua_lib.policies import UNNAMED, load_policy, presets
from pua_lib.store.logs import Logs


@dataclass
class Report:
    logs: Logs
    policy: Policy
    # The reference of the command line, in Markdown.
    commands: str = ""
    progress: Callable[[int, int], None] = lambda done, total: None
    # The user's own, each of which replaces ours of the same name.
    notebooks: Sequence[Path] = ()
    # The day from which the Gaps page compares.
    compare: str | None = None

    def __post_init__(self) -> None:
        name = self.policy.name
        if not self.logs.text and not (name in presets() and self.policy == load_policy(name)):
            self.policy = self.policy._replace(name=UNNAMED)
