"""The manifest of an index's vectors. That it exists is how the index remembers the choice."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from nutchpy.config.options.semantic import MODEL
from nutchpy.config.settings import Settings
from nutchpy.errors import MissingExtraError, NutchError, StorageError
from nutchpy.storage.files import MANIFEST, StoredFile, read_manifest, write_manifest

VECTORS = "vectors"
_KIND = "vector store"


@dataclass(frozen=True)
class Manifest:
    model: str  # a name or an absolute path
    digest: str = ""  # of the model's files: vectors from different models do not compare
    parts: tuple[StoredFile, ...] = ()

    @classmethod
    def read(cls, index: Path) -> "Manifest | None":
        path = index / VECTORS / MANIFEST
        if not path.exists():
            return None
        try:
            stored = read_manifest(path, _KIND)
            parts = tuple(StoredFile(**part) for part in stored["parts"])
            return cls(str(stored["model"]), stored["digest"], parts)
        except (NutchError, KeyError, TypeError):
            raise StorageError(
                f"{path}: damaged or too new; delete its folder and run `nutchpy crawl -semantic`"
            ) from None

    def write(self, index: Path) -> None:
        write_manifest(index / VECTORS / MANIFEST, _KIND, asdict(self))


def vectors_stamp(index: Path) -> object:
    """Changes with each commit of vectors, and costs one `stat`. None if there are none."""
    try:
        status = (index / VECTORS / MANIFEST).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def model_name(settings: Settings, remembered: Manifest | None) -> str:
    if remembered and not settings.is_set(MODEL):
        return remembered.model
    name = settings[MODEL] or MODEL.default
    return str(Path(name).resolve()) if Path(name).is_dir() else name


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise MissingExtraError("search by meaning", "semantic") from None
