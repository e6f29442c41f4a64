"""Dates as Java prints them, whose zone is only a name."""

import re
import time
from datetime import UTC, datetime
from functools import lru_cache

from nutchpy.model.datum import SECOND
from nutchpy.model.javatext import MONTHS

_DATE = re.compile(rf"\w{{3}} ({'|'.join(MONTHS)}) +(\d\d?) (\d\d):(\d\d):(\d\d) (\S+) (\d{{4}})")
_OFFSET = re.compile(r"(?:GMT|UTC)?([+-])(\d\d?):?(\d\d)?")
_NAMES_BY_HOURS = {
    -11: "SST",
    -10: "HST",
    -9: "AKST HDT",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT COT PET ECT",
    -4: "AST EDT BOT CLT PYT VET",
    -3.5: "NST",
    -3: "ADT ART BRT CLST PYST UYT",
    -2.5: "NDT",
    -2: "BRST UYST",
    0: "UTC GMT WET",
    1: "CET MET BST WEST WAT",
    2: "EET CEST MEST SAST CAT",
    3: "EEST MSK TRT EAT IDT FET",
    3.5: "IRST",
    4: "MSD GST SAMT AZT GET MUT",
    4.5: "IRDT AFT",
    5: "PKT YEKT UZT",
    5.5: "IST",
    5.75: "NPT",
    6: "BDT ALMT OMST",
    6.5: "MMT",
    7: "ICT WIB KRAT NOVT",
    8: "HKT SGT MYT PHT AWST WITA IRKT",
    9: "JST KST WIT YAKT",
    9.5: "ACST",
    10: "AEST VLAT ChST PGT",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST FJT",
    13: "NZDT",
}
_HOURS = {name: hours for hours, names in _NAMES_BY_HOURS.items() for name in names.split()}
# Java gives each of these to zones hours apart. The first is how it is read.
_RIVALS = {
    "CST": ("America/Chicago", "Asia/Shanghai"),
    "IST": ("Asia/Kolkata", "Europe/Dublin"),
    "AST": ("America/Halifax", "Asia/Riyadh"),
}


def parse_date(text: str) -> tuple[int, str | None]:
    """Epoch milliseconds, and a warning if the zone's name is ambiguous.

    A name that the local zone has means the local zone.
    """
    return _parse(text.strip(), time.tzname)


@lru_cache(maxsize=4096)
def _parse(text: str, local_names: tuple[str, str]) -> tuple[int, str | None]:
    if not (match := _DATE.fullmatch(text)):
        raise ValueError("expected a date such as Thu Jan 01 00:00:00 UTC 1970")
    month, zone, year = MONTHS.index(match[1]) + 1, match[6], int(match[7])
    day, hour, minute, second = map(int, match.group(2, 3, 4, 5))
    wall = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    if wall.timestamp() < 86_400:
        return 0, None  # "never", whatever the zone's offset was in 1970
    if zone in local_names:
        local = time.mktime((*wall.timetuple()[:8], local_names.index(zone)))
        if time.localtime(local).tm_zone == zone:
            return int(local) * SECOND, None
    doubt = None
    if zone in _RIVALS:
        taken, other = _RIVALS[zone]
        doubt = f"{zone} is read as in {taken}; if it is another zone, set TZ, as in TZ={other}"
    return int(wall.timestamp() - 3600 * _hours(zone)) * SECOND, doubt


def _hours(zone: str) -> float:
    if offset := _OFFSET.fullmatch(zone):
        return (int(offset[2]) + int(offset[3] or 0) / 60) * (-1 if offset[1] == "-" else 1)
    if zone not in _HOURS:
        raise ValueError(f"unknown time zone; set TZ to its name and offset, as in TZ={zone}-3")
    return _HOURS[zone]
