import os
from contextlib import closing

import pytest

from nutchpy.engine.batches import map_batches
from nutchpy.engine.local import LocalEngine

WHERE = "{}, __import__('os').getpid()"


def run(engine, count):
    """The process that ran each batch."""
    results = list(map_batches(engine, eval, map(WHERE.format, range(count))))
    assert [number for number, _ in results] == list(range(count))
    return [process for _, process in results]


def test_the_caller_runs_a_batch_only_if_that_saves_starting_a_worker():
    with closing(LocalEngine(2)) as engine:
        assert run(engine, 0) == []
        assert run(engine, 1) == [os.getpid()]
        engine.warm_up("json")
        here, there = run(engine, 2)
        assert here == os.getpid() != there
        assert os.getpid() not in run(engine, 3)


def test_an_error_in_the_workers_batch_reaches_the_caller():
    with closing(LocalEngine(2)) as engine:
        engine.warm_up()
        with pytest.raises(ZeroDivisionError):
            list(map_batches(engine, eval, ["1", "1 / 0"]))


def test_warming_up_starts_no_more_workers_than_there_are_slots():
    with closing(LocalEngine(1)) as engine:
        engine.warm_up(workers=2)
        assert len(set(run(engine, 4))) == 1
