"""`pua gaps --rules`: one project's lines, printed or kept in its file of instructions."""

import re
from datetime import date
from difflib import unified_diff
from pathlib import Path

import typer

from pua_lib import files
from pua_lib.analysis.gaps.kind import Hit, commonest_host
from pua_lib.analysis.gaps.ledger import Ledger
from pua_lib.analysis.gaps.ranking import gaps_in
from pua_lib.analysis.gaps.verdicts import repository_named
from pua_lib.cli.output import printable, say
from pua_lib.core.events import Call
from pua_lib.errors import PuaError
from pua_lib.fixes import block, record
from pua_lib.store.filters import sessions_here
from pua_lib.store.logs import Logs

MOST_RULES = 10


def chosen_repository(context: typer.Context, logs: Logs, folder: Path | None = None) -> str:
    """That of --project, else that of the folder. Only for other people's logs is one guessed."""
    given, sessions = context.params, logs.sessions.fillna({"repository": ""})
    last_names = sessions.repository.str.rpartition("/")[2].str.lower()
    asked = sessions[last_names.isin([name.lower() for name in given["project"] or ()])]
    here, known = sessions_here(sessions, folder or Path.cwd()), sessions.repository != ""
    has_several = sessions.repository[known].nunique() > 1
    must_be_here = (given["mine"] and not given["logs"]) or (folder and has_several)
    if must_be_here and not given["project"] and here.empty:
        raise PuaError("none of these sessions ran in this project; name one with --project")
    choices = asked, here, sessions[known], sessions
    repository = str(next(each for each in choices if len(each)).repository.mode()[0])
    if has_several:
        say(f"This is for {repository}. Choose another with --project.")
    return repository


def offer(context: typer.Context, logs: Logs, ledger: Ledger, file: Path | None) -> None:
    text = _read(file) if file else ""
    own = repository_named(logs, block.repository_of(text))
    if own in set(logs.sessions.repository) and not context.params["project"]:
        repository = own or ""
    else:
        repository = chosen_repository(context, logs, file and file.absolute().parent)
    if own and own != repository:
        raise PuaError(f"the block in {file} is for {own}, and these rules for {repository}")
    hits = [hit for hit in ledger.hits if hit.repository == repository]
    advice = gaps_in(ledger._replace(hits=hits)).query("headline").dropna(subset="instruction")
    advice = advice.drop_duplicates("instruction").head(MOST_RULES)
    rules = dict(zip(advice.id, map(block.inert, advice.instruction), strict=True))
    if not rules:
        say("Nothing to add: no gap of this project has an instruction as its fix.")
    elif file:
        _write(file, text, rules, repository if logs.text else "")
        host = commonest_host(hits)
        read = files.read(file.with_name(host.notes)) or ""
        if file.name == "AGENTS.md" != host.notes and not re.search("pua:begin|AGENTS.md", read):
            say(f"So that {host.title} reads them, put the line @AGENTS.md in {host.notes}.")
    else:
        print(block.HEADING, "", *(f"- {line}" for line in rules.values()), sep="\n")
    if file:
        _remember(file.resolve(), rules, hits, logs)


def _read(file: Path) -> str:
    """Bytes that are not UTF-8 come back as they were when the text is encoded again."""
    # A cloned project's AGENTS.md may be a link to a shell's start-up file.
    if file.is_symlink() and file.resolve().suffix != file.suffix:
        raise PuaError(f"{file} is a link to {file.resolve()}; name that file if you mean it")
    data = file.read_bytes() if file.exists() else b""
    if b"\0" in data:
        raise PuaError(f"{file} is UTF-16 or not text; save it as UTF-8 first")
    return data.decode("utf-8", "surrogateescape")


def _write(file: Path, old: str, rules: dict[str, str], repository: str) -> None:
    try:
        new = block.with_rules(old, rules, repository, date.today().isoformat())
    except PuaError as error:
        raise PuaError(f"{file} was left as it is, since {error}") from None
    if new == old:
        return say(f"{file} is up to date.")
    data = new.encode("utf-8", "surrogateescape")
    # In place, which keeps links, owner and mode. The file grows first, in case the disk is full.
    with file.open("ab") as stream:
        stream.write(data[stream.tell() :])
    with file.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
    for line in unified_diff(old.splitlines(), new.splitlines(), f"{file}", f"{file}", lineterm=""):
        print(printable(line))
    return None


def _remember(file: Path, rules: dict[str, str], hits: list[Hit], logs: Logs) -> None:
    """The hook may quote a line that came from the user's own logs, and no other."""
    known, facts = record.entries(), logs.calls[list(record.FACTS)]
    for rule in block.rules_in(file):
        own = [hit for hit in hits if hit.id == rule.id]
        calls = (Call(**facts.loc[hit.row].dropna()) for hit in own)
        found = {record.signs(call).get(h.subject) for call, h in zip(calls, own, strict=True)}
        line, signs = rules.get(rule.id, ""), tuple(sorted(filter(None, found)))
        entry = record.Entry(rule.id, "adopt", rule.day, rule.repository, str(file), line, signs)
        if entry not in known:
            record.add(entry)
        if signs and all((it.id, it.line) != (rule.id, rule.line) for it in (entry, *known)):
            say(f"To let the hook quote rule {rule.id} as it now reads: pua gaps --adopt {rule.id}")
