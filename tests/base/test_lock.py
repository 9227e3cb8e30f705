from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_assistant.base.lock import holding


def test_a_second_holder_gives_up_or_waits_its_turn(tmp_path):
    file, order = tmp_path / "gone/lock", []

    def hold(**patience):
        with holding(file, **patience):
            order.append("second")

    with ThreadPoolExecutor() as pool:
        with holding(file):
            waiting = pool.submit(hold)
            with pytest.raises(TimeoutError):
                pool.submit(hold, patience=0.05).result()
            order.append("first")
        waiting.result()
    assert order == ["first", "second"]
