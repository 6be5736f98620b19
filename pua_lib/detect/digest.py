"""Short stable hashes, so that texts can be compared without being kept."""

from pua_lib.regexes import compiled

try:
    # The same function, without the 3 ms that a hook would spend on loading OpenSSL.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

PATH = r"(?<![\w.~@+-])(?:[A-Za-z]:)?[\w.~@+-]*+(?:[/\\][\w.~@+-]++)+"
FILE = r"\b[\w-]++\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|c|cpp|h|rb|sh|ps1|json|ya?ml|toml|txt|md)\b"
NOISE = (
    (r"\b[a-z]+://\S+", "URL"),
    (PATH, "PATH"),
    (FILE, "PATH"),
    (r"\b0x[0-9a-fA-F]+|\b(?=[a-f]*\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,})*\b", "N"),
    # Digits in a name (`TS2345`, `test_v2`) tell errors apart; those on their own do not.
    (r"(?<!\w)\d+(?:[.:,T-]\d+)*(?: ?(?:[mnµ]?s|Z)\b)?", "N"),
    (r"[\s=]+", " "),
)


def digest(text: str) -> str:
    return blake2b(text.encode("utf-8", "replace"), digest_size=8).hexdigest()


def without_noise(line: str) -> str:
    for pattern, replacement in NOISE:
        line = compiled(pattern).sub(replacement, line)
    return line.strip()
