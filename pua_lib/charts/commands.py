"""Commands for a page to print, which read the very logs that the page is about."""

from pua_lib.analysis.tuning import wording
from pua_lib.charts.text import NEVER_PRIVATE, Html, markup
from pua_lib.policies import is_preset
from pua_lib.store.logs import Logs


def command(logs: Logs, verb: str, *more: str) -> Html:
    """A `pua` command with the paths, outcomes, policy and filters that `logs` were loaded with.

    For text-free logs, a word in capitals stands for whatever may be private.
    """
    arguments = dict(it for it in logs.arguments.items() if it != ("policy", "default"))
    for name, value in () if logs.text else arguments.items():
        if value and name not in NEVER_PRIVATE and not (name == "policy" and is_preset(value)):
            arguments[name] = ["LOGS" if name == "paths" else name.upper()]
    return markup("<code>{}</code>", wording.command(verb, arguments, *more))
