"""The team: which sub-agents are out, and for how long."""
