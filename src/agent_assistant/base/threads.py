"""For work whose time goes in the kernel, where Python's threads do run side by side."""

from collections.abc import Callable
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
WORTH_A_THREAD = 16  # items


def share_out(work: Callable[[list[T]], None], items: list[T], most_threads: int) -> None:
    """Each thread gets one stretch of the items. `concurrent` is too slow to import."""
    count = max(1, min(most_threads, len(items) // WORTH_A_THREAD))
    mine, *others = (
        items[len(items) * number // count : len(items) * (number + 1) // count] for number in range(count)
    )
    errors: list[BaseException] = []

    def keep_errors(stretch: list[T]) -> None:
        try:
            work(stretch)
        except BaseException as error:
            errors.append(error)

    threads = [Thread(target=keep_errors, args=[stretch]) for stretch in others]
    for thread in threads:
        thread.start()
    try:
        work(mine)
    finally:
        for thread in threads:
            thread.join()
    if errors:
        raise errors[0]
