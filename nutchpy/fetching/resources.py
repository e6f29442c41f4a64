"""How many connections this process can afford."""

import contextlib
import resource
from functools import cache

_WANTED = 16_384
# A connection takes up to four descriptors, and as many may be idle as are in use.
_PER_CONNECTION = 8


@cache
def connection_budget() -> int:
    """The most connections to have in use, and the most to keep idle.

    Raises the soft limit on open files, which is often 256 or 1,024, towards the hard one.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return max(wanted // _PER_CONNECTION, 1)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        soft = wanted
    return max(soft // _PER_CONNECTION, 1)
