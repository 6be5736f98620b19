"""Copilot CLI's tokens. Older versions count them only at shutdown, as totals by model."""

from collections.abc import Mapping

from msgspec import Struct, field

from pua_lib.core.events import Reply
from pua_lib.hosts.shapes import Tokens
from pua_lib.hosts.transcript import Transcript, identity


class Usage(Struct, rename="camel"):
    model: str | None = None
    input_tokens: Tokens = None
    output_tokens: Tokens = None
    cache_read_tokens: Tokens = None
    cache_write_tokens: Tokens = None

    def counts(self) -> tuple[int, int, int, int]:
        """In the order of a `Reply`'s."""
        cached = self.cache_read_tokens or 0
        fresh = max((self.input_tokens or 0) - cached, 0)
        return fresh, cached, self.output_tokens or 0, self.cache_write_tokens or 0

    def reply(self, uid: str, time: float | None, model: str | None) -> Reply:
        return Reply(uid, time, model, *self.counts())


class Requests(Struct):
    count: Tokens = None


class Totals(Struct):
    requests: Requests = field(default_factory=Requests)
    usage: Usage = field(default_factory=Usage)


class Ledger:
    """Shares each model's totals evenly among its replies since the last shutdown."""

    def __init__(self, main: Transcript) -> None:
        self.main = main
        self.waiting: list[tuple[Transcript, Reply]] = []
        # How many of those came since the client was last started.
        self.recent = 0
        # By model: the number of requests, then the tokens.
        self.earlier: dict[str, list[int]] = {}

    def add(self, agent: Transcript, reply: Reply) -> None:
        self.waiting.append((agent, reply))
        self.recent += 1
        agent.add(reply)

    def share_out(self, by_model: Mapping[str, Totals], uid: str, time: float | None) -> None:
        if not by_model:
            return
        rises = self._rises(
            {m: [t.requests.count or 0, *t.usage.counts()] for m, t in by_model.items()}
        )
        unnamed = [each for each in self.waiting if each[1].model not in rises]
        for model, (requests, *tokens) in rises.items():
            own = [each for each in self.waiting if each[1].model == model][-requests:]
            while unnamed and len(own) < requests:
                own.append(unnamed.pop())
            for at, (agent, reply) in enumerate(own):
                fresh, cached, output, written = ((count + at) // len(own) for count in tokens)
                agent.add(Reply(reply.uid, reply.time, model, fresh, cached, output, written))
            if not own and any(tokens):
                fresh, cached, output, written = tokens
                alone = Reply(identity(uid, model), time, model, fresh, cached, output, written)
                self.main.add_side_request(alone)
        self.waiting, self.recent = [], 0

    def _rises(self, totals: dict[str, list[int]]) -> dict[str, list[int]]:
        """After a resume, some versions go on from the earlier totals and others start afresh."""
        rises = totals | {
            model: [now - then for now, then in zip(totals.get(model, [0] * 5), old, strict=True)]
            for model, old in self.earlier.items()
        }
        self.earlier = totals
        goes_on = min(map(min, rises.values())) >= 0
        has_all = sum(requests for requests, *_ in rises.values()) >= self.recent
        return rises if goes_on and has_all else totals
