"""What a name or a path looks like, and which names say nothing about their owner."""

import re
import sys
from functools import lru_cache

from pua_lib.detect.programs import words_by_name
from pua_lib.detect.scrub import tilde, without_credentials
from pua_lib.regexes import compiled

# What stands for words that are not kept.
GAP = "…"
SOURCE = "pyi?|[cm]?[jt]sx?|go|rs|java|kts?|swift|c|cc|cpp|h|hpp|cs|rb|php|lua|dart|exs?|vue|svelte"
EXTENSION = (
    rf"\.(?:{SOURCE}|sh|ps[dm]?1|bat|cmd|exe|jar|json[cl]?|ya?ml|toml|ini|cfg|conf|xml|lock|mod|sum"
    r"|mdx?|rst|txt|log|[ct]sv|sql|html|s?css|svg|png|jpg|pdf|ipynb|patch|diff|zip|gz|csproj|sln"
    r"|gradle|proto|tf|tex|env|gitignore|astro|snap|dll|so|xcodeproj)|(?:Make|Docker)file"
)
PATH = r"(?:[A-Za-z]:(?=[/\\]))?(?:[\w.~*…/\\+-]|(?<![^/\\])[@(\[]|[)\]](?=[/\\.])|@(?=v?\d))+"

_PUBLIC = words_by_name("well_known")
KNOWN = sys.stdlib_module_names.union(
    _PUBLIC["programs"], _PUBLIC["modules"], _PUBLIC["lint_rules"], ["localhost"]
)
VERBS = _PUBLIC["subcommands"]

VERSIONED_PROGRAM = r"(?:python|pip|pypy|php|ruby|gcc-|g\+\+-|clang-)\d{1,2}(?:\.\d{1,2})?"
LINT_CODE = r"(?:TS|SC|SIM|UP|RUF|PL[CERW]|MD|[BCDEFINRSW])\d{3,4}"

PROVIDERS, FAMILIES, VARIANTS = (
    "|".join(sorted(_PUBLIC[name])) for name in ("providers", "model_families", "model_variants")
)
# Versions (4.5, v3, 4o), sizes (480b, a35b) and dates, but no number long enough to be an id.
NUMBER = r"[akmrv]?\d{1,2}(?:\.\d{1,2})?[bo]?|a?\d{3}b|[01]\d[0-3]\d|2\d[01]\d(?:[0-3]\d)?"
DATE = r"202\d(?:[01]\d[0-3]\d)?"
MODEL = (
    rf"(?:(?:{PROVIDERS})/){{0,2}}(?:(?:(?:us|eu|apac|global)\.)?anthropic\.)?"
    rf"(?:{FAMILIES})(?:\d(?:\.\d)?)?(?:[-:@](?:{VARIANTS}|{NUMBER}|{DATE})){{0,7}}(?:\[1m\])?"
)


def is_well_known(name: str) -> bool:
    """Whether this is a public program, job, lint rule, module or model, with nothing added."""
    program, *words = name.split(" ")
    return (program in KNOWN and VERBS.issuperset(words)) or bool(
        re.fullmatch(f"{VERSIONED_PROGRAM}|{LINT_CODE}|{MODEL}", name, re.IGNORECASE | re.ASCII)
    )


@lru_cache(maxsize=4096)
def is_file(word: str) -> bool:
    """Whether it is a path that ends as files do. A dot or a slash alone proves nothing."""
    return is_path(word) and bool(compiled(f"(?:{EXTENSION})$").search(word))


@lru_cache(maxsize=4096)
def is_path(word: str) -> bool:
    return len(word) < 400 and bool(compiled(PATH).fullmatch(word))


@lru_cache(maxsize=4096)
def tidy(name: str) -> str:
    """A name or a path without its home folder, and without parts that a machine made up."""
    name = tilde(name)
    if "@" in name or "=" in name or compiled(r"\d|[A-Z]{2}|[A-Z].[A-Z]").search(name):
        name = without_credentials(name).replace("[email]", GAP)
        name = compiled("[A-Za-z0-9]{8,}").sub(
            lambda run: GAP if _is_random(run[0]) else run[0], name
        )
    return name.replace("[redacted]", GAP)


def _is_random(run: str) -> bool:
    """A name is made of words. Random text switches between letters, capitals and digits."""
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(run)
    digits = sum(map(str.isdigit, run))
    return digits > 8 or (len(pieces) > 3 and len(run) < 2.5 * len(pieces))
