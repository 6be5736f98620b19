"""What a prompt asks of the workflow: the person's, or one that an agent writes in a call."""

from pua_lib.detect.command import read_command
from pua_lib.detect.exchange import Exchange
from pua_lib.regexes import compiled
from pua_lib.workflows.delivery.events import Delivery, Move, Role, Subject

COMMAND = r"(?:/delivery-|pua delivery )([a-z]+)(?: (.*))?"
# More text may follow the first kind of command only.
WITH_TEXT: tuple[Move, ...] = ("shape", "feedback", "plan", "run", "status", "tasks")
ALONE: tuple[Move, ...] = ("pause", "resume", "unlock", "exit")
APPROVALS: dict[str, Subject | None] = {
    "/delivery-approve": None,
    "/delivery-approve design": "design",
    "/delivery-approve implementation": "implementation",
    "pua delivery approve": None,
    "pua delivery approve design": "design",
    "pua delivery approve implementation": "implementation",
    "approve design": "design",
    "approve implementation": "implementation",
    "确认方案": "design",
    "确认实施": "implementation",
}
ROLES: tuple[Role, ...] = ("develop", "review")

MAX_LENGTH = 4000
QUOTED = r'(?s)```.*?(?:```|\Z)|"[^"\n]{0,200}"|(?m:^>[^\n]*)'
SENTENCE = r"[.!?;\n。！？；]|\bbut\b|但"
CLAUSE = r"[,，、]|\b(?:and|then)\b|然后|并且?|再"
NEGATION = r"\b(?:not|never|no|without|dont|nor)\b|n['’]t\b|不要|不用|不许|不能|先不|别|勿"
LEAD = (
    r"(?:(?:ok|okay|yes|please|pls|now|just|also|go ahead|git|let['’]?s|(?:can|could|would) you"
    r"|you (?:can|may)|feel free to) |请|帮我|可以|直接|现在|那就){0,5}"
)
# The verb must stand alone or take one of these, which "commit message" and "push back" do not.
OBJECT = (
    r"(?:$| (?:it|this|that|these|those|them|the|your|my|our|all|everything|changes|to|now|please"
    r"|with|when|once|what|origin)\b)"
)
WORDS: dict[Move, str] = {
    "allow_push": rf"push{OBJECT}|推送(?:$|[到代一吧])"
    r"|(?:open|create|merge) (?:a|the) (?:pr|pull request)\b",
    "allow_commit": rf"commit{OBJECT}|提交(?:$|代码|改动|修改|一下|吧)",
}


def observe_command(text: str) -> Delivery | None:
    """The command in text that the person typed, or else its permission to commit or push."""
    event = Delivery(by_person=True)
    prompt = " ".join(text.split(maxsplit=50)).strip().lower()
    if prompt in APPROVALS:
        return event._replace(action="approve", subject=APPROVALS[prompt])
    if found := compiled(COMMAND).match(prompt[:100]):
        for action in WITH_TEXT if found[2] else (*WITH_TEXT, *ALONE):
            if found[1] == action and (found[2] or found.end(1) == len(prompt)):
                return event._replace(action=action)
    word = word_to_publish(text)
    return event._replace(action=word) if word else None


def word_to_publish(text: str) -> Move | None:
    """`allow_push` or `allow_commit`, if a clause tells the agent to and nothing negates it."""
    clauses = []
    spoken = compiled(QUOTED).sub("\n", text[:MAX_LENGTH].lower())
    for sentence in compiled(SENTENCE).split(spoken):
        for clause in compiled(CLAUSE).split(sentence):
            if compiled(NEGATION).search(clause):
                break
            clauses.append(" ".join(clause.split()))
    for action, words in WORDS.items():
        if any(map(compiled(f"{LEAD}(?:{words})").match, clauses)):
            return action
    return None


def role_of(exchange: Exchange) -> Role:
    """A task opens with `[develop]` or `[review]`. Any other is read-only."""
    tasks = [task.lstrip().lower() for task in _prompts(exchange)]
    named = (role for role in ROLES for task in tasks if task.startswith(f"[{role}]"))
    return next(named, "readonly")


def command_in(exchange: Exchange) -> Move | None:
    """The delivery command that a call runs, or that it schedules or sends as a prompt."""
    texts = _prompts(exchange)
    if "delivery" in exchange.command:
        for step in read_command(exchange.command).steps:
            words = [word.strip("\"'") for word in step.simple.written[:6]]
            texts += (
                f"pua {' '.join(words[at + 1 : at + 3])}"
                for at, word in enumerate(words[:4])
                if word.endswith(("pua", "pua_lib")) and step.program != "echo"
            )
    events = (observe_command(text.replace("/pua-", "pua ", 1)) for text in texts)
    return next((e.action for e in events if e and not e.action.startswith("allow_")), None)


def _prompts(exchange: Exchange) -> list[str]:
    values = map(exchange.arguments.get, ("prompt", "message", "task"))
    return [value for value in values if isinstance(value, str)]
