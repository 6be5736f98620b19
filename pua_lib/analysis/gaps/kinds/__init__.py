"""A record for each kind of gap. A call is a hit of the first one that recognises it."""

from pua_lib.analysis.gaps.kinds import context, lacks, mistakes, refusals

KINDS = (
    mistakes.KnownCause(),
    refusals.Hook(),
    refusals.Refused(),
    lacks.McpByHand(),
    lacks.MissingProgram(),
    lacks.MissingModule(),
    lacks.UnknownTool(),
    lacks.Barred("sandbox", "The sandbox stops {names}"),
    lacks.GitReadOnly("permission", "The sandbox keeps Git from writing to `.git`"),
    lacks.Barred("permission", "Access is denied to {names}"),
    lacks.Barred("network", "{names} cannot use the network"),
    lacks.Login(),
    lacks.Timeout(),
    mistakes.WrongInvocation(),
    mistakes.LintRule(),
    mistakes.FailedEdit(),
    mistakes.WrongPath(),
    mistakes.MaskedCheck(),
    context.Polling(),
    context.LargeOutput(),
    mistakes.GarbledText(),
)
# These are not about what a call did, so their call may be a hit of another kind too.
REWORK, LONG_CONTEXT = mistakes.Rework(), context.LongContext()
