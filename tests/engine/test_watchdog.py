import threading
from contextlib import closing

import pytest

from nutchpy.engine.worker import Worker

ITEMS = """
from nutchpy.engine.watchdog import watched
for item in range(1, 200_000):
    with watched(item, None, 500):
        pass
"""


@pytest.mark.slow
def test_a_parent_never_sees_a_half_written_limit():
    """It would kill the worker, and fail a page that did nothing wrong."""
    with closing(Worker()) as worker:
        task = threading.Thread(target=worker.run, args=(exec, (ITEMS, {}), print))
        task.start()
        limits = set()
        while task.is_alive():
            item, megabytes = worker._watching()
            if item is not None:
                limits.add(megabytes)
    assert limits == {500}
