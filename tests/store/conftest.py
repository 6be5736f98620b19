from tests.in_process import pua  # noqa: F401
