"""Nutch's status codes. The numbers are stored, so they never change."""

from enum import IntEnum


class _Code(IntEnum):
    @property
    def label(self) -> str:
        """The name as Nutch prints it."""
        return self.name.lower()


class Status(_Code):
    DB_UNFETCHED = 1
    DB_FETCHED = 2
    DB_GONE = 3
    DB_REDIR_TEMP = 4
    DB_REDIR_PERM = 5
    DB_NOTMODIFIED = 6
    DB_DUPLICATE = 7
    DB_ORPHAN = 8
    FETCH_SUCCESS = 33
    FETCH_RETRY = 34
    FETCH_REDIR_TEMP = 35
    FETCH_REDIR_PERM = 36
    FETCH_GONE = 37
    FETCH_NOTMODIFIED = 38
    # Not in Nutch, which keeps no trace of a listed URL that it never requested.
    FETCH_SKIPPED = 48
    SIGNATURE = 65
    LINKED = 67


DB_STATUSES = tuple(status for status in Status if status < Status.FETCH_SUCCESS)
# The page answered with content the last time it answered at all.
LIVE = (Status.DB_FETCHED, Status.DB_NOTMODIFIED, Status.DB_DUPLICATE)
DB_REDIRECTS = (Status.DB_REDIR_TEMP, Status.DB_REDIR_PERM)
REDIRECTS = (Status.FETCH_REDIR_TEMP, Status.FETCH_REDIR_PERM)
# What a fetch makes of a URL's status. A retry and a skip depend on the record, and are not here.
DB_STATUS_AFTER: dict[int, Status] = {
    Status.FETCH_SUCCESS: Status.DB_FETCHED,
    Status.FETCH_NOTMODIFIED: Status.DB_NOTMODIFIED,
    Status.FETCH_GONE: Status.DB_GONE,
    Status.FETCH_REDIR_TEMP: Status.DB_REDIR_TEMP,
    Status.FETCH_REDIR_PERM: Status.DB_REDIR_PERM,
}
# Fetches after which the page has no content.
ENDINGS = (Status.FETCH_GONE, *REDIRECTS)


class ProtocolStatus(_Code):
    SUCCESS = 1
    FAILED = 2
    PROTO_NOT_FOUND = 10
    GONE = 11
    MOVED = 12
    TEMP_MOVED = 13
    NOTFOUND = 14
    RETRY = 15
    EXCEPTION = 16
    ACCESS_DENIED = 17
    ROBOTS_DENIED = 18
    REDIR_EXCEEDED = 19
    NOTFETCHING = 20
    NOTMODIFIED = 21
    WOULDBLOCK = 22
    # Refused by the private-address rule.
    BLOCKED = 23

    def describe(self, message: str | None) -> str:
        """The value of `_pst_`."""
        text = f"{self.label}({self.value}), lastModified=0"
        return f"{text}: {message}" if message else text
