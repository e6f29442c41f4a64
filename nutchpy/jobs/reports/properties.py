"""Every property in force, with where its value came from."""

import re
from dataclasses import dataclass, replace

from nutchpy.config.options import declared
from nutchpy.config.settings import Settings, Value

MASK = "********"
# For properties that nothing declares, such as a plugin's.
_SOUNDS_SECRET = re.compile(
    r"passw|passphrase|secret|token$|credential|(api|access)[._-]?key", re.I
)
_USERINFO = re.compile(r"(?<=://)[^/?#\s]*@")


@dataclass(frozen=True)
class Property:
    name: str
    value: str  # with `${...}` replaced, and secrets masked
    origin: str  # `default`, `-D`, or a file and line


def properties(settings: Settings) -> list[Property]:
    """Sorted by name. A value given under an older name shows under today's too."""
    values = dict(settings.values)
    for setting in declared().values():
        values[setting.name] = settings.given(setting) or Value(setting.default, "default")
    # Masked before `${...}` is replaced, so that no other property gives a secret away.
    masked = Settings(
        {
            name: replace(value, text=MASK) if value.text and _is_secret(name) else value
            for name, value in values.items()
        }
    )
    return [
        Property(name, _USERINFO.sub(f"{MASK}@", masked.raw(name) or ""), value.origin)
        for name, value in sorted(values.items())
    ]


def _is_secret(name: str) -> bool:
    for setting in declared().values():
        if name == setting.name or name in setting.aliases:
            return setting.secret
    return bool(_SOUNDS_SECRET.search(name))
