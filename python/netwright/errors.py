class Error(Exception):
    """A request that Netwright refuses. The message names the cause, and nothing has been changed or written."""

    __module__ = "netwright"
