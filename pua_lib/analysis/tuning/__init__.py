"""Fits a policy's thresholds to labelled spans of calls, or to the outcomes of tasks.

`tries` reads the logs once. `moments` draws calls to label. `by_labels` and `by_outcomes` fit,
`scoring` judges, `result` puts the answer together, and `wording` says it.
"""
