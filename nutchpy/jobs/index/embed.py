"""Bring an index's vectors into line with its pages, after the keyword index is committed."""

import logging
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.config.options.semantic import SEMANTIC
from nutchpy.errors import NutchError
from nutchpy.jobs.context import Context
from nutchpy.search.folder import IndexFolder, shards, verify_on_error
from nutchpy.search.semantic import vectors_stamp
from nutchpy.search.semantic.stored import VECTORS, Manifest, model_name, needing_extra
from nutchpy.storage.files import MANIFEST
from nutchpy.storage.lock import exclusive

log = logging.getLogger(__name__)


def embed(
    ctx: Context, index: str | Path, turn_on: bool = False, merged: Sequence[Path] = ()
) -> Counter[str] | None:
    """None if the index has no search by meaning, or a fault stops it, which is only a warning.

    `merged` are indexes or folders of shards whose pages it has taken. Their vectors follow.
    """
    folder = IndexFolder(Path(index))
    sources = [folder.path, *merged, *(shard.path for path in merged for shard in shards(path))]
    is_chosen = ctx.settings[SEMANTIC]
    if not folder.exists() or not (turn_on or is_chosen or any(map(vectors_stamp, sources))):
        return None
    vectors = folder.path / VECTORS
    try:
        vectors.mkdir(exist_ok=True)
        # A lock of its own, so that hours of embedding hold up no writer of the keyword index.
        with exclusive(vectors):
            if turn_on or is_chosen or not ctx.settings.is_set(SEMANTIC):
                return _update(ctx, folder, sources)
            (vectors / MANIFEST).unlink(missing_ok=True)
            shutil.rmtree(vectors)
        log.info("%s is false, so %s keeps no vectors", SEMANTIC.name, folder.path)
    except NutchError as error:
        log.warning("nothing more is embedded, but keyword search works: %s", error)
    return None


def _update(ctx: Context, folder: IndexFolder, sources: Sequence[Path]) -> Counter[str]:
    stored = {path: manifest for path in sources if (manifest := Manifest.read(path))}
    name = model_name(ctx.settings, next(iter(stored.values()), None))
    if folder.path not in stored:
        Manifest(name).write(folder.path)  # so that the next run tries again if this one cannot
    with needing_extra():
        from nutchpy.jobs.index.vectors import update_vectors
    with verify_on_error(folder):
        return update_vectors(ctx, folder, name, stored)
