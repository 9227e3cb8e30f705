"""The sandbox of the assistant that started us."""

import os
from pathlib import Path


def nested_clis_blocked() -> bool:
    """Whether we are in Codex's sandbox, where another assistant can reach neither its model nor its home."""
    if not os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"):
        return False
    import socket

    # Codex also sets the variable for a command that the user let out of the sandbox, so try what it forbids.
    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
    except OSError:
        return True
    return not os.access(Path.home(), os.W_OK)
