"""Number types for the fields of stored records. A plain `int` or `float` takes 64 bits."""

from typing import Annotated

Int8 = Annotated[int, "int8"]
Int16 = Annotated[int, "int16"]
Int32 = Annotated[int, "int32"]
Float32 = Annotated[float, "float32"]
