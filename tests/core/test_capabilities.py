from functools import partial

import pytest

from pua_lib.core import capabilities
from pua_lib.core.capabilities import State, guidance, status, step
from pua_lib.core.events import Call, Offer
from pua_lib.hosts import capabilities_of

snapshot = partial(capabilities.snapshot, lookup=capabilities_of)


def after(*events):
    state = State()
    for event in events:
        state, _ = step(state, event, capabilities_of)
    return state


@pytest.mark.parametrize(
    ("capability", "tools"),
    [
        ("search", "code_search WebSearch web_search"),
        ("fetch", "get_search_content WebFetch"),
        ("mcp_direct", "mcp_db_query mcp__db__query"),
        ("jobs", "pwsh-start-job TaskOutput"),
        ("sessions", "pwsh-create-session"),
        ("subagents", "subagent Task Agent spawn_agent"),
        ("plan", "set_plan ExitPlanMode update_plan"),
    ],
)
def test_each_hosts_names_are_known(capability, tools):
    assert {capabilities_of(tool) for tool in tools.split()} == {(capability,)}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([Call(tool="Bash", outcome="ok")], "unknown"),
        ([Offer(tool="Bash", complete=False)], "unknown"),
        ([Offer(tool="Bash", complete=True)], "absent"),
        ([Offer(tool="ToolSearch", complete=True)], "unknown"),
        ([Offer(tool="WebSearch")], "offered"),
        ([Call(tool="WebSearch", outcome="refused")], "offered"),
        ([Call(tool="WebSearch", outcome="failed"), Offer(tool="WebSearch")], "used"),
        ([Call(tool="WebSearch", failure_class="tool_misuse", subject="WebSearch")], "unknown"),
    ],
)
def test_status_from_a_log(events, expected):
    assert status(after(*events), "search") == expected


def test_an_empty_list_was_not_collected():
    assert status(snapshot([]), "shell") == "unknown"
    assert status(snapshot(["read"]), "shell") == "absent"


def test_guidance_is_for_visible_capabilities_in_order():
    tools = ["powershell", "set_plan", "mcp", "fetch_content", "subagent"]
    assert guidance(snapshot(tools)) == ("subagents", "research", "mcp", "plan", "powershell")
    assert guidance(snapshot(["bash", "read", "pwsh-get-job"])) == ()
