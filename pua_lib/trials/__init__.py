"""Randomised trials of a policy.

`design`, `records` and `local` serve a running session, and need only the standard library. The
other modules say how large a trial must be, and what its records show.
"""
