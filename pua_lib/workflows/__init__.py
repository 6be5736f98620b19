"""A folder for each workflow: its machine, text formats, files and audit rules."""
