from pua_lib.analysis.replay import decide_rows
from pua_lib.core.order import as_seen_live


def replayed(events, policy):
    return decide_rows(as_seen_live(events), policy)
