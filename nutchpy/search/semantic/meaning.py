"""Finding the pages that are nearest in meaning to a query."""

import logging
import threading
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import unique_everseen

from nutchpy.config.options.semantic import MIN_SIMILARITY
from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError, NutchError
from nutchpy.search.semantic.stored import Manifest, model_name, needing_extra, vectors_stamp
from nutchpy.storage.rereading import reread_after_commit

if TYPE_CHECKING:
    from nutchpy.search.semantic.model import Model
    from nutchpy.search.semantic.parts import Parts

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Near:
    """Vectors follow the keyword index, so the page or the passage may have gone since."""

    url: str
    passage: int  # its number in `passages(document.main)`
    similarity: float


class Meaning:
    """One commit of an index's vectors, opened at the first question. Threads may share it."""

    def __init__(self, index: Path, settings: Settings) -> None:
        self._index = index
        self._settings = settings
        self._least = settings[MIN_SIMILARITY]
        self._opening = threading.Lock()

    def nearest(self, text: str, limit: int) -> list[Near]:
        """Each page with its nearest passage, nearest first. Nothing if the model cannot be used."""
        with self._opening:
            opened = self._opened
        if opened is None:
            return []
        model, parts = opened
        text = text.encode(errors="replace").decode()  # arguments may hold lone surrogates
        copies = parts.nearest(model.embed([text]), self._least)
        pages = unique_everseen(copies, key=lambda copy: copy[0])
        return [Near(*found) for found in islice(pages, limit)]

    def knows(self, word: str) -> bool:
        """Whether it is a real word to the model."""
        with self._opening:
            opened = self._opened
        return opened is not None and opened[0].knows(word)

    @cached_property
    def _opened(self) -> "tuple[Model, Parts] | None":
        try:
            return reread_after_commit(self._open, lambda: vectors_stamp(self._index))
        except NutchError as error:
            log.warning("searching by keywords alone: %s", error)
            return None

    def _open(self) -> "tuple[Model, Parts] | None":
        manifest = Manifest.read(self._index)
        if not manifest or not manifest.parts:
            return None
        with needing_extra():
            from nutchpy.search.semantic.model import load_model
            from nutchpy.search.semantic.parts import Part, Parts
        parts = Parts(Part(self._index, file) for file in manifest.parts)
        model = load_model(name := model_name(self._settings, manifest))
        if model.digest != manifest.digest:
            raise ConfigError(
                f"{name} is not the model that made the vectors of {self._index}; "
                "the next `nutchpy crawl` makes them again"
            )
        return model, parts


def open_meaning(index_folder: Path, settings: Settings) -> Meaning | None:
    """None if the index has no vectors. Open it again when `vectors_stamp` changes."""
    return Meaning(index_folder, settings) if vectors_stamp(index_folder) else None
