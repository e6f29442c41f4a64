"""Search by meaning: a vector for each passage, kept in a folder within the index.

Only `model` and `parts` need the extra `semantic`, and they are imported at the first question.
"""

from nutchpy.search.semantic.meaning import Meaning, Near, open_meaning
from nutchpy.search.semantic.stored import vectors_stamp

__all__ = ["Meaning", "Near", "open_meaning", "vectors_stamp"]
