"""Measure where coding agents get stuck. The names in `__all__` are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pua_lib.analysis.audit import audit, audit_rules
    from pua_lib.analysis.claims import claims
    from pua_lib.analysis.comparisons import episode_peaks, rank_sessions, replay_presets
    from pua_lib.analysis.cost import costs
    from pua_lib.analysis.episodes import episodes, recovery
    from pua_lib.analysis.gaps import adopted_fixes, capabilities, compare_gaps, gaps
    from pua_lib.analysis.interventions import interventions
    from pua_lib.analysis.replay import replay
    from pua_lib.analysis.tuning.result import Tuning, tune
    from pua_lib.errors import PuaError
    from pua_lib.live.trial_state import trial_state
    from pua_lib.monitor import Monitor
    from pua_lib.policies import load_policy
    from pua_lib.resources import examples
    from pua_lib.store.logs import Logs, ingest, load
    from pua_lib.trials.plan import plan_trial
    from pua_lib.trials.report import trial_report

__all__ = [
    "Logs",
    "Monitor",
    "PuaError",
    "Tuning",
    "adopted_fixes",
    "audit",
    "audit_rules",
    "capabilities",
    "claims",
    "compare_gaps",
    "costs",
    "episode_peaks",
    "episodes",
    "examples",
    "gaps",
    "ingest",
    "interventions",
    "load",
    "load_policy",
    "plan_trial",
    "rank_sessions",
    "recovery",
    "replay",
    "replay_presets",
    "trial_report",
    "trial_state",
    "tune",
]

# Imported on first use: a hook has no time to load pandas.
_NAMES = {
    "analysis.audit": ["audit", "audit_rules"],
    "analysis.claims": ["claims"],
    "analysis.comparisons": ["episode_peaks", "rank_sessions", "replay_presets"],
    "analysis.cost": ["costs"],
    "analysis.episodes": ["episodes", "recovery"],
    "analysis.gaps": ["adopted_fixes", "capabilities", "compare_gaps", "gaps"],
    "analysis.interventions": ["interventions"],
    "analysis.replay": ["replay"],
    "analysis.tuning.result": ["Tuning", "tune"],
    "errors": ["PuaError"],
    "live.trial_state": ["trial_state"],
    "monitor": ["Monitor"],
    "policies": ["load_policy"],
    "resources": ["examples"],
    "store.logs": ["Logs", "ingest", "load"],
    "trials.plan": ["plan_trial"],
    "trials.report": ["trial_report"],
}


def __getattr__(name: str) -> object:
    if name in ("charts", "stats"):
        return import_module(f"pua_lib.{name}")
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"pua_lib.{module}"), name)
    raise AttributeError(f"module 'pua_lib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
