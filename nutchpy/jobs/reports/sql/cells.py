"""SQL values in forms that text formats can hold."""

import json
import math
from decimal import Decimal
from typing import Any


def plain(value: Any) -> Any:
    """The value in JSON's types."""
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else str(value)
        case bytes():
            return value.decode("utf-8", "backslashreplace")
        case dict():
            return {as_text(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
    return str(value)


def as_text(value: Any, null: str = "") -> str:
    """Text as it is, and anything else as JSON."""
    value = plain(value)
    if value is None:
        return null
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
