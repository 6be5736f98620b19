from pua_lib.core.order import as_seen_live
from pua_lib.core.replay import decide_rows


def replayed(events, policy):
    return decide_rows(as_seen_live(events), policy)
