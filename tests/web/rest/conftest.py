import time
from contextlib import contextmanager

import pytest
import requests

from tests.support.shell import Shell


class Service:
    """A client of a real `nutchpy startserver`."""

    def __init__(self, shell, process, http):
        self.shell = shell
        self.process = process
        self.root = shell.folder / "root"
        self.url = process.stdout.readline().rpartition(" ")[2].strip()
        assert self.url, process.stderr.read()
        self._http = http

    def __call__(self, path, body=None, status=200, method=None, **options):
        method = method or ("GET" if body is None else "POST")
        answer = self._http.request(method, self.url + path, json=body, timeout=60, **options)
        assert answer.status_code == status, answer.text
        is_json = answer.headers.get("Content-Type") == "application/json"
        return answer.json() if is_json else answer.text

    def submit(self, crawl, kind, conf="default", status=200, **args):
        body = {"crawlId": crawl, "type": kind, "confId": conf, "args": args}
        return self("job/create", body, status)

    def seed(self, name, *urls):
        return self("seed/create", {"name": name, "seedUrls": [{"url": url} for url in urls]})

    def ended(self, job):
        deadline = time.monotonic() + 200
        while job["state"] not in ("FINISHED", "FAILED", "KILLED"):
            assert time.monotonic() < deadline, job
            time.sleep(0.05)
            job = self(f"job/{job['id']}")
        return job


@contextmanager
def serving(shell, *flags):
    (shell.folder / "root").mkdir(exist_ok=True)
    with shell.start("startserver", "-port", 0, *flags) as process, requests.Session() as http:
        http.trust_env = False
        try:
            yield Service(shell, process, http)
        finally:
            process.terminate()
            process.communicate(timeout=60)


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """Shared. Its operator has a secret, a final setting, and plugins that are switched off."""
    shell = Shell(tmp_path_factory.mktemp("rest"))
    shell.configure({"http.proxy.password": "hunter2", "plugin.folders": "root/plugins"})
    shell.configure({"http.auth.file": "${http.agent.email}", "http.agent.email": ""})
    final = (
        "<property><name>http.agent.version</name><value>v9</value><final>true</final></property>"
    )
    shell.write("final.xml", f"<configuration>{final}</configuration>")
    for name in ("parse-mine", "signature-mine"):
        shell.write(f"root/plugins/{name}.py", "raise SystemExit('loaded')")
    flags = ("-root", "root", "-conf", "final.xml", "-Dhttp.agent.description=by <flag>")
    with serving(shell, *flags) as started:
        yield started


@pytest.fixture
def start(nutchpy):
    return lambda *flags: serving(nutchpy, *flags)
