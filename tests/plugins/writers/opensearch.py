"""A real OpenSearch, on loopback, with a small heap."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

_SETTINGS = """
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
discovery.type: single-node
cluster.routing.allocation.disk.threshold_enabled: false
path.data: {folder}/data
path.logs: {folder}/logs
"""
_JVM = """
-Xms256m
-Xmx256m
-XX:TieredStopAtLevel=1
-XX:+UseSerialGC
18-:-Djava.security.manager=allow
"""
_LOGGING = """
appender.console.type = Console
appender.console.name = console
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
"""


def find_program():
    return os.environ.get("NUTCHPY_TEST_OPENSEARCH") or shutil.which("opensearch")


@contextmanager
def running(program):
    """Yields `HOST:PORT`."""
    # It will not run as root, and no other user can enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        folder = Path(scratch)
        (folder / "opensearch.yml").write_text(_SETTINGS.format(folder=folder))
        (folder / "jvm.options").write_text(_JVM)
        (folder / "log4j2.properties").write_text(_LOGGING)
        if user:
            shutil.chown(folder, user)
        env = os.environ | {"OPENSEARCH_PATH_CONF": scratch, "OPENSEARCH_TMPDIR": scratch}
        if (java := Path(program).parents[1] / "lib/jvm").is_dir():  # conda-forge's layout
            env["OPENSEARCH_JAVA_HOME"] = str(java)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        with subprocess.Popen([program], cwd=folder, env=env, user=user, **pipes) as process:
            try:
                ports, deadline = folder / "logs/http.ports", time.monotonic() + 300
                while not ports.exists() and process.poll() is None and time.monotonic() < deadline:
                    time.sleep(0.1)
                output.seek(0)
                assert ports.exists(), output.read()
                yield ports.read_text().strip()
            finally:
                process.kill()
