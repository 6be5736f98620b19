"""Pi's extension sends each batch of results once, in order, just before the model's request."""

from collections.abc import Sequence

from pua_lib.hosts import pi as host
from pua_lib.hosts.common import text_of
from pua_lib.hosts.hooks import Hooks, Memory, Payload, Results, batch


class PiHooks(Hooks):
    # Its sub-agents come from extensions, and fire no event.
    runs_workflows, reports_subagents = True, False
    ask = staticmethod(host.ask)

    def results(
        self, payload: Payload, memory: Memory, held: bool, recent: Sequence[str]
    ) -> Results:
        exchanges = []
        for call in batch(payload.fields):
            text, failed = text_of(call.get("tool_response")), bool(call.get("failed"))
            exchange = host.answer(self.call(call), text, failed)
            nested = host.nested_calls(exchange, call.get("nested_calls"))
            exchanges += nested if host.is_told_by(exchange, nested) else [*nested, exchange]
        return Results(memory, exchanges, settled=True)
