"""Tidy a name or a path, which is kept for its role: no home folder, address or terminal trick.

Nothing here makes free text safe. That is the job of `excerpts`.
"""

import os
import re
from functools import cache

from pua_lib.regexes import compiled

EXCERPT_LENGTH = 200
# How much of a long text an excerpt is taken from.
WINDOW = 8192
HIDDEN = "[redacted]"
HOME_VARIABLE = "USERPROFILE" if os.name == "nt" else "HOME"

INVISIBLE = (
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]"
    r"|\x1b[\]PX^_][^\x07\x1b\x9c]{0,4096}[\x07\x9c]?"
    r"|\x1b[ -/]{0,4}[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff"
    r"\ud800-\udfff\U000e0000-\U000e007f]"
)

USER = r"[\w.@$+-]{1,64}"
# Where a path may begin: not inside another (`pages/home/x`), but glued to a flag (`-I/home/x`).
PATH_START = r"(?:(?<![\w.~])|(?<=-[A-Za-z])|(?<=\\[nt])|(?<=\b[ab]))"
MOUNT = r"(?:/(?:var|usr|export|data|nfs|(?:System/)?Volumes/\w+|(?:mnt/|cygdrive/)?[a-z]|mnt/\w+))"
HOMES = (
    r"(?=[/\\-]|[A-Za-z][:-])(?:"  # Only for speed.
    rf"(?i:(?:[a-z]:|(?<!\w))\\{{1,4}}users\\{{1,4}}|[a-z]:/users/){USER}"
    rf"(?:(?: {USER}){{1,2}}(?=[\\/]))?"
    rf"|\\{{1,2}}home\\{{1,2}}{USER}"
    rf"|{PATH_START}{MOUNT}?/(?:(?:home|Users)/{USER}(?:\\ {USER})?|root(?![\w.-]))"
    # Hosts name a project's log folder after its path, with a dash for each separator.
    r"|(?:(?<![\w-])(?:[A-Za-z]-|-mnt-[a-z])?|(?<=[/\\])-(?:[A-Za-z]-)?|(?<!\S)-(?=\S{1,255}--(?!\w)))"
    r"-(?:(?:home|Users)-[\w.]{1,64}|root(?!\w)))"
)
# The shell's `~name/`, and a home folder inside a URL.
OTHER_HOMES = r"(?<![\w~])~[a-z][\w.-]{0,63}(?=/)|%2[Ff](?:home|Users)%2[Ff][\w.-]{1,64}"

# Prefixes that providers put on their tokens, and that no ordinary word has.
PROVIDERS = (
    r"[sr]k[-_](?:ant|proj|live|test|or)[-_]|sk-|gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-"
    r"|xox[a-z]-|xapp-|AIza|ya29\.|GOCSPX-|pypi-Ag|whsec_|shp(?:at|ss|ca)_|do[opr]_v1_|dckr_pat_"
    r"|SG\.|hvs\.|lin_api_|AGE-SECRET-KEY-|(?:hf|npm|gsk|xai|r8|pplx|tvly|sbp)[_-](?=[A-Za-z0-9]{20})"
)

# In a name, `sk-learn-demo` is no token: one has a long stretch with digits or capitals.
NAME_TOKEN = (
    rf"(?<![A-Za-z0-9])(?:(?:{PROVIDERS})(?=[\w-]{{0,40}}[A-Za-z0-9]{{12}})(?![a-z_-]*+(?!\w))[\w-]+"
    r"|A[KS]IA[A-Z0-9]{12,})"
)
JWT = r"(?<![\w-])eyJ[\w-]{8,}\.[\w.-]+"
# Not `git@host:repo`, `package@1.2.x` or `icon@2x.png`.
EMAIL = (
    r"(?<![\w.%+-])(?!git@)[\w.%+-]{1,256}(?:@|%40)(?!\dx\.)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}"
)
SETTING = r"(?i)((?:pass(?:word)?|pwd?|secret|token|key)=)[^\s/\\]+"
# Secrets that only their surroundings give away. The group stays.
SECRETS = (
    r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(?:-----END [A-Z ]*-----|$)",
    r"(://[\w.%+-]*:)[^\s/\"']+(?=@)",
    r"(?i)((?:authorization|cookie)\\?[\"']?: *|bearer +)[^\n]{8,}",
    r"(?i)((?:passw(?:or)?d|secret|token|(?:api|access|private|secret)[_-]?key)\\?[\"']? *[:=] *)"
    r"(?:\"[^\"\n]*\"|'[^'\n]*'|[^\s,;]{6,})",
    r"(--(?:password|token|secret|api-key) +|(?:-u|--user) +[^\s:]+:)\S+",
)


def excerpt(name: str) -> str:
    """A name on one short line. It is cut last, since half a token is no longer recognised."""
    return one_line(without_credentials(tilde(name[:WINDOW])))


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= EXCERPT_LENGTH else line[: EXCERPT_LENGTH - 1] + "…"


def tilde(path: str) -> str:
    """A path on one line with `~` for the home folder. Ids in it are left alone."""
    return hide_homes(visible(path)).replace("\n", " ").replace("\t", " ")


def without_credentials(name: str) -> str:
    """A path, task or id less any address, token or `NAME=secret`. Random ids are left alone."""
    name = compiled(f"{JWT}|{NAME_TOKEN}").sub(HIDDEN, compiled(EMAIL).sub(_address, name))
    return compiled(SETTING).sub(rf"\1{HIDDEN}", name)


def masked(text: str) -> str:
    """Free text that the user has asked to copy, less the secrets that have a usual form."""
    text = visible(text)
    for secret in SECRETS:
        text = compiled(secret).sub(rf"\1{HIDDEN}", text)
    return without_credentials(hide_homes(text))


def _address(found: re.Match[str]) -> str:
    return "[email]" + "".join(compiled(r"\.(?:jsonl?|traj|log|gz|zst)$").findall(found[0]))


def visible(text: str) -> str:
    if text.isprintable():
        return text
    return compiled(INVISIBLE).sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def hide_homes(text: str) -> str:
    # One's own home may lie anywhere, and only it tells where a dashed `jane-doe` ends.
    for spelling in _spellings(os.environ.get(HOME_VARIABLE, "")):
        if spelling in text:
            rest = r"[\w.-]" if "/" in spelling or "\\" in spelling else r"\w"
            text = re.sub(rf"(?<![\w.~]){re.escape(spelling)}(?!{rest})", "~", text)
    if "~" in text or "%2" in text:
        text = compiled(OTHER_HOMES).sub("~", text)
    if "home" in text or "root" in text or "users" in text.lower():
        return compiled(HOMES).sub("~", text)
    return text


@cache
def _spellings(home: str) -> tuple[str, ...]:
    # Log paths are resolved, so a home that is a link also appears as its target.
    paths = [path.rstrip("/\\") for path in dict.fromkeys((home, home and os.path.realpath(home)))]
    personal = [path for path in paths if len(re.findall(r"[/\\]", path)) > 1]
    return (*personal, *(re.sub(r"[^A-Za-z0-9]", "-", path) for path in personal))
