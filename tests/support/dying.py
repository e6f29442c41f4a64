"""`python dying.py N ARGS...` runs nutchpy and sends itself SIGKILL just before its Nth rename.

Every commit is a rename, so counting up N visits the state before and after each one.
In place of N, a pattern such as `*/index.json` picks the first rename to a path that it matches.
"""

import fnmatch
import itertools
import os
import signal
import sys
from pathlib import Path

from nutchpy.cli.main import main

fatal = sys.argv.pop(1)
renames = itertools.count(1)


def die_at_rename(event, arguments):
    if event != "os.rename" or "__pycache__" in str(arguments[0]):
        return
    if str(next(renames)) == fatal or fnmatch.fnmatch(Path(arguments[1]).absolute(), fatal):
        os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(die_at_rename)
main()
