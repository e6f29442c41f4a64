"""Runs commands in a folder of their own, as a user would."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from xml.sax.saxutils import escape

from tests.support.in_process import run_in_process

# Tests may reach loopback and nothing else.
LOOPBACK_ONLY = "+^https?://127\\.\\d+\\.\\d+\\.\\d+[:/]\n-.\n"


class Shell:
    def __init__(self, folder):
        self.folder = folder
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("NUTCH_", "PYTEST_")) and not name.lower().endswith("_proxy")
        } | {"TZ": "UTC"}
        self._properties = {}
        self.configure({"http.agent.name": "testbot", "fetcher.server.delay": 0})
        self.write("conf/regex-urlfilter.txt", LOOPBACK_ONLY)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    def configure(self, properties):
        """Add to conf/nutch-site.xml."""
        self._properties |= properties
        rows = "".join(
            f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
            for name, value in self._properties.items()
        )
        self.write("conf/nutch-site.xml", f"<configuration>\n{rows}</configuration>\n")

    def seed(self, *lines):
        self.write("urls/seed.txt", "".join(f"{line}\n" for line in lines))

    def start(self, *args, **options):
        """A real process, to signal, to read from as it runs, or to leave serving."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "nutchpy", *map(str, args)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.env, encoding="utf-8", **(pipes | options)
        )

    def __call__(self, *args, status=0, stdin="", process=False):
        """Run to the end; require that exit status (None for any) and no traceback.

        The command runs in this interpreter, which is ten times quicker. Ask for a `process`
        where that is the subject: what it imports, its limits, its locale, how it exits.
        """
        # Only the main thread may handle signals, and all threads share one working folder.
        if process or threading.current_thread() is not threading.main_thread():
            code, out, err = self._run_process(args, stdin)
        else:
            code, out, err = run_in_process(list(map(str, args)), self.folder, self.env, stdin)
        assert "Traceback" not in err and "internal error" not in err, err
        assert status in (None, code), f"exit {code}\n{out}\n{err}"
        return subprocess.CompletedProcess(args, code, out, err)

    def _run_process(self, args, stdin):
        with self.start(*args) as process:
            try:
                out, err = process.communicate(stdin, timeout=300)
            finally:
                process.kill()
        return process.returncode, out, err

    def crawl(self, *args, **options):
        return self("crawl", "urls", "-dir", "crawl", *args, **options)

    def segments(self, crawl="crawl"):
        names = sorted(path.name for path in (self.folder / crawl / "segments").iterdir())
        return [f"{crawl}/segments/{name}" for name in names]

    def round(self, *generate_flags):
        """Generate, fetch, parse and updatedb. Returns the segment."""
        self("generate", "crawl/crawldb", "crawl/segments", *generate_flags)
        segment = self.segments()[-1]
        self("fetch", segment, "-parse")
        self("updatedb", "crawl/crawldb", segment)
        return segment

    def crawldb(self, path="crawl/crawldb"):
        """The JSON dump, by URL."""
        with tempfile.TemporaryDirectory() as scratch:
            self("readdb", path, "-dump", f"{scratch}/out", "-format", "json")
            lines = Path(scratch, "out/part-00000").read_text("utf-8").splitlines()
        return {record["url"]: record for record in map(json.loads, lines)}

    def statuses(self, path="crawl/crawldb"):
        return {url: record["statusName"] for url, record in self.crawldb(path).items()}

    def hits(self, query, crawl="crawl"):
        """The URLs that a search finds, best first."""
        found = self("search", "-dir", crawl, "-rows", 1000, "-format", "json", query)
        return [hit["url"] for hit in json.loads(found.stdout)["hits"]]
