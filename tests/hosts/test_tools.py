from typing import get_args

from pua_lib.core.capabilities import CAPABILITIES, GATEWAY
from pua_lib.core.events import Kind, Outcome, Refuser
from pua_lib.hosts import capabilities_of, every_host, is_built_in


def test_every_capability_in_a_table_is_one_that_the_machine_knows():
    tools = [tool for host in every_host() for tool in host.dialect.tools.values()]
    named = {capability for tool in tools for capability in tool.capabilities}
    assert named == {*CAPABILITIES, GATEWAY} - {"mcp_direct"}


def test_a_hook_knows_only_its_own_hosts_tools():
    assert (
        capabilities_of("WebSearch") == capabilities_of("WebSearch", "claude-code") == ("search",)
    )
    assert capabilities_of("WebSearch", "pi") == ()


def test_only_built_in_names_are_public():
    assert all(map(is_built_in, ["Bash", "apply_patch", "pwsh-start-job", "execute_bash"]))
    assert not any(map(is_built_in, ["mcp__acme__query", "acme_deploy"]))


def test_the_kinds_and_verdicts_in_a_dialect_are_known_ones():
    for dialect in (host.dialect for host in every_host()):
        assert {tool.kind for tool in dialect.tools.values()} <= set(get_args(Kind))
        verdicts = {verdict for table in dialect.openings.values() for verdict in table.values()}
        assert verdicts <= {*get_args(Outcome), *get_args(Refuser)}
