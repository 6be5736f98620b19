"""What the user has done about gaps: a project's `block` of rules, and their own `record`."""
