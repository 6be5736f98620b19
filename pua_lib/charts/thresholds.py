"""Four thresholds to try in the page. The script replays a trace of every signal under them."""

import gzip
import json
from base64 import b64encode
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pua_lib.charts.text import Html, markup
from pua_lib.core.policy import Policy, TextSettings
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.logs import Logs

# A row's flags are packed into one number, in this order. The script has the same list.
_FLAGS = ["is_call", "frustrated", "ends_lift", "gave_way"]


def explorer(logs: Logs, policy: PolicyLike = "default") -> Html:
    """Controls for the signal and the four thresholds. Make it a cell's last line.

    It shows what each level would do beside the ladder of `policy`, and the policy file to copy.
    """
    data = json.dumps(_data(logs, load_policy(policy)), separators=(",", ":"), allow_nan=False)
    packed = b64encode(gzip.compress(data.encode(), 6, mtime=0)).decode()
    page = Html(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    return markup('<div class="pua-explorer" data-trace="{}">{}</div>', Html(packed), page)


def _data(logs: Logs, base: Policy) -> dict[str, Any]:
    # Here, because most notebooks have no use for SciPy.
    from pua_lib.analysis.tuning import ladders
    from pua_lib.analysis.tuning.fitting import SIGNALS
    from pua_lib.analysis.tuning.policy_file import policy_text
    from pua_lib.analysis.tuning.result import publish
    from pua_lib.analysis.tuning.study import study
    from pua_lib.analysis.tuning.traces import scores, trace

    found = study(logs, base)
    rows = trace(logs, base).join(ladders.aftermath(logs), on="call")
    everything = np.ones(len(found.fitter.target.units), bool)
    settings = [base.for_model(model).pressure for model in logs.sessions.model.fillna("")]
    has_own = [ladders.has_own_ladder(each, base.pressure) for each in settings]
    session = pd.Index(logs.sessions.session).get_indexer(pd.Index(rows.session))
    header, shown = ["Chosen on the tuning page. Its figures there are in-sample."], base
    if not logs.text:
        # A glob that matches no model of these logs may name a private one.
        used = {glob: own for glob, own in base.models.items() if any(own is it for it in settings)}
        shown = base.with_reading(TextSettings())._replace(models=used)
    if shown != base:
        header.append(
            "This page is text-free, so it leaves out your policy's exclusions, phrases and "
            "settings for other models. Add them again."
        )

    signals = {}
    for signal in SIGNALS:
        weights = base.pressure.weights._asdict()
        levels = list(base.pressure.levels)
        if signal != base.pressure.signal:
            weights = found.fitter.weights(signal, everything)
            view = found.fitter.view(signal, weights)
            levels = view.ladders(everything, found.fitter.budget)[0].tolist()
        score = scores(rows, signal, weights)
        for own in {each for each, is_own in zip(settings, has_own, strict=True) if is_own}:
            mine = np.array([each == own for each in settings])[session]
            score = np.where(mine, scores(rows, own.signal, own.weights._asdict()), score)
        signals[signal] = {
            "levels": levels,
            "scores": ladders.plain(score),
            # The script fills in the thresholds.
            "policy": policy_text(ladders.with_ladder(shown, signal, [inf] * 4, weights), header),
        }
    return {
        "inUse": publish(found).figures["ladders"]["in_use"],
        "signals": signals,
        "lifts": base.frustration.effect != "message",
        "isExact": all(each.debounce != "repeated-command" for each in settings),
        "flags": (rows[_FLAGS].to_numpy(int) @ 2 ** np.arange(len(_FLAGS))).tolist(),
        # The same for many rows on end, which packs well.
        "ends": (rows["index"] + rows.calls_after).tolist(),
        "sessions": [
            {
                "rows": int(size),
                "failed": None if pd.isna(resolved) else not resolved,
                "maxNudges": own.max_nudges,
                "levels": own.levels if is_own else None,
            }
            for size, resolved, own, is_own in zip(
                np.bincount(session, minlength=len(settings)),
                logs.sessions.resolved,
                settings,
                has_own,
                strict=True,
            )
        ],
    }
