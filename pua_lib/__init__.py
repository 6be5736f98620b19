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
    "tune",
]

# Imported on first use: a hook has no time to load pandas.
_MODULES = {
    "Logs": "store.logs",
    "Monitor": "monitor",
    "PuaError": "errors",
    "Tuning": "analysis.tuning.result",
    "adopted_fixes": "analysis.gaps",
    "audit": "analysis.audit",
    "audit_rules": "analysis.audit",
    "capabilities": "analysis.gaps",
    "claims": "analysis.claims",
    "compare_gaps": "analysis.gaps",
    "costs": "analysis.cost",
    "episode_peaks": "analysis.comparisons",
    "episodes": "analysis.episodes",
    "examples": "resources",
    "gaps": "analysis.gaps",
    "ingest": "store.logs",
    "interventions": "analysis.interventions",
    "load": "store.logs",
    "load_policy": "policies",
    "plan_trial": "trials.plan",
    "rank_sessions": "analysis.comparisons",
    "recovery": "analysis.episodes",
    "replay": "analysis.replay",
    "replay_presets": "analysis.comparisons",
    "trial_report": "trials.report",
    "tune": "analysis.tuning.result",
}


def __getattr__(name: str) -> object:
    if name in ("charts", "stats"):
        return import_module(f"pua_lib.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'pua_lib' has no attribute {name!r}")
    return getattr(import_module(f"pua_lib.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
