"""Fits a policy's thresholds to labelled spans of calls, or to the outcomes of tasks.

`tries` reads the logs once. `moments` draws calls to label. `by_labels` and `by_outcomes` fit,
`scoring` and `foresight` judge, `result` puts the answer together, and `wording` says it.
"""
