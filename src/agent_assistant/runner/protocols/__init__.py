"""Each protocol is the function `play(run) -> Verdict` of a module here. Its command has the same name in cli/run/."""

PROTOCOLS = (
    "team",
)  # fmt: skip


def module_name(protocol: str) -> str:
    return protocol.replace("-", "_")
