"""The only code that interprets what agents and people wrote. Pure functions of text."""
