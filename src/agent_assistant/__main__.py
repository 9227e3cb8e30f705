"""Where the program starts. A command whose last answer still holds ends here, before the rest is imported."""

import gc
import sys

REPEATABLE = (["install"], ["status"])


def main() -> None:
    gc.set_threshold(200_000)  # we make many small objects and few cycles, so the usual collections find nothing
    words = sys.argv[1:]
    if words[:1] in REPEATABLE and _can_repeat():
        _repeat_or_run(words)
    else:
        from agent_assistant import cli

        cli.main()


def _can_repeat() -> bool:
    # Windows does not say when a file last changed, only when a program claims that it did.
    return sys.platform != "win32" and all((sys.stdin, sys.stdout, sys.stderr))


def _repeat_or_run(words: list[str]) -> None:
    from agent_assistant.base.cache import answers

    if answer := answers.recall(words):
        answer.repeat()
    from agent_assistant.cli.recording import run_and_remember

    run_and_remember(words)


if __name__ == "__main__":
    main()
