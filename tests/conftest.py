import itertools
from contextlib import closing

import pytest
from hypothesis import settings

from nutchpy.engine.local import LocalEngine
from tests.support.api import Crawl
from tests.support.shell import Shell
from tests.support.web import Site

pytest_plugins = [f"tests.support.{topic}_fixtures" for topic in ("crawl", "tool", "url")]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def nutchpy(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def serve():
    """Starts sites, each on a loopback host of its own: 127.0.3.1, 127.0.3.2 and so on."""
    sites = []
    numbers = itertools.count(1)

    def start(routes=None, host=None):
        sites.append(Site(host or f"127.0.3.{next(numbers)}", {} if routes is None else routes))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture(scope="session")
def shared_engine():
    with closing(LocalEngine(2)) as engine:
        yield engine


@pytest.fixture
def cycle(tmp_path, shared_engine):
    with closing(Crawl(tmp_path, shared_engine)) as crawl:
        yield crawl
