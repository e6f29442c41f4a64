import shutil
from contextlib import closing

import pytest

from tests.support.api import Crawl


@pytest.fixture(scope="session")
def injected_once(tmp_path_factory, shared_engine):
    with closing(Crawl(tmp_path_factory.mktemp("injected"), shared_engine)) as crawl:
        crawl.inject("http://127.0.0.1:1/")
        return crawl.folder.path


@pytest.fixture
def one_url_injected(injected_once, tmp_path):
    """The test's folder gets a copy of a crawl with one URL, which is never fetched."""
    shutil.copytree(injected_once, tmp_path / "crawl", symlinks=True)
