"""What each everyday program does. Those that run checks or launch others are in `detect`."""

from functools import cache
from typing import Literal

Trait = Literal[
    "setup",  # Prepares for the real work of a command.
    "filter",  # Reshapes what is piped into it.
    "utility",  # Runs none of the project's code, so an error in its output is not its own.
    "says",  # Writes out its arguments.
    "prints",  # Shows a file.
    "passes_on",  # Loses nothing of what is piped into it.
    "cuts",  # Keeps only one end of it.
    "searches",  # Keeps only the lines that match.
    "asks",  # Exits with 1 to say that it found nothing, or that two things differ.
    "crawls",  # Walks a tree of folders.
    "waits",
    "watches",  # Looks at something that changes by itself, so to run it again is to poll.
    "examines",  # Examines or repairs the machine.
    "explores",  # May be part of a repair, or just as well other work.
]

PROGRAMS: dict[str, tuple[Trait, ...]] = {
    "cd pushd popd unset set . true : exit for trap chcp break continue shift local Set-Location"
    " Push-Location Pop-Location Join-Path Split-Path New-Object": ("utility", "setup"),
    "export source": ("utility", "setup", "explores"),
    "echo": ("utility", "setup", "says", "explores"),
    "printf Write-Output Write-Host": ("utility", "setup", "says"),
    "Set-Content Add-Content": ("says",),
    "sleep": ("utility", "setup", "waits", "watches"),
    "wait Start-Sleep": ("utility", "setup", "waits"),
    "watch Sleep": ("waits",),
    "awk cut sort uniq wc tr less more column jq Where-Object ForEach-Object Sort-Object"
    " Group-Object Measure-Object Format-Table Format-List Out-Null ConvertTo-Json"
    " ConvertFrom-Json": ("utility", "filter"),
    "tee Tee-Object Out-String Out-Host": ("utility", "filter", "passes_on"),
    "cat": ("utility", "filter", "prints", "passes_on"),
    "sed nl": ("utility", "filter", "prints"),
    "bat Get-Content": ("utility", "prints"),
    "head": ("utility", "filter", "prints", "cuts"),
    "tail": ("utility", "filter", "prints", "cuts", "watches"),
    "Select-Object": ("utility", "filter", "cuts"),
    "grep rg": ("utility", "filter", "searches", "asks", "crawls"),
    "egrep findstr": ("utility", "filter", "searches", "asks"),
    "fgrep": ("utility", "filter", "asks"),
    "Select-String": ("utility", "filter", "searches"),
    "zgrep ag ack pidof fc hash": ("asks",),
    "find fd": ("utility", "crawls", "explores"),
    "du": ("utility", "crawls"),
    "ls pwd stat mkdir chmod": ("utility", "explores"),
    "conda": ("explores",),
    "which type": ("utility", "asks", "examines"),
    "where printenv": ("asks", "examines"),
    "command env id whoami ping pip": ("examines",),
    "diff cmp test [ [[ lsof pkill": ("utility", "asks"),
    "pgrep": ("utility", "asks", "watches"),
    "ps": ("utility", "watches"),
    "curl gh docker kubectl": ("watches",),
    "tree file df date kill rm cp mv touch ln xxd od basename dirname dir netstat tasklist"
    " Get-ChildItem Get-Item Get-Location Get-Command Get-Process Get-Date Test-Path Resolve-Path"
    " New-Item Remove-Item Copy-Item Move-Item": ("utility",),
}


@cache
def having(*wanted: Trait) -> frozenset[str]:
    """The programs that have any of these traits."""
    rows = (names for names, traits in PROGRAMS.items() if not set(wanted).isdisjoint(traits))
    return frozenset(" ".join(rows).split())
