"""An embedding model on ONNX Runtime: finding its files, and turning text into vectors."""

import os
from collections.abc import Sequence
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from nutchpy.config.options.semantic import MODEL
from nutchpy.errors import ConfigError

# Unless this is set before the import, the library reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

Vectors = NDArray[np.int8]

_TOKENIZER = "tokenizer.json"
# The first that exists is used. A quantized model is over twice as quick.
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
_LETTERS_A_PIECE = 4
_HUB_SECONDS = 10
_ONLY_FATAL = 4


class Model:
    """Any number of threads may share one."""

    def __init__(self, tokenizer: Path, graph: Path) -> None:
        self.digest = xxhash.xxh3_64_hexdigest(tokenizer.read_bytes() + graph.read_bytes())
        spec = Tokenizer.from_file(str(tokenizer))
        spec.padding, spec.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = spec.compile()
        options = onnxruntime.SessionOptions()
        # The engine's workers and the server's threads use the other cores.
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        self.dimensions = len(self._vector("a test"))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row for each text, scaled to fill a byte, which leaves its direction as it was."""
        # One at a time: in a quantized model, a text's vector would depend on the rest of a batch.
        rows = np.array([self._vector(text) for text in texts]).reshape(-1, self.dimensions)
        scaled: Vectors = (127 * rows / abs(rows).max(axis=1, keepdims=True)).round().astype("i1")
        return scaled

    def knows(self, word: str) -> bool:
        """The tokenizer has a real word whole or in long pieces, and must spell gibberish out."""
        pieces = len(self._tokenizer.encode(word).ids) - len(self._tokenizer.encode("").ids)
        return pieces <= max(1, len(word) // _LETTERS_A_PIECE)

    def _vector(self, text: str) -> NDArray[np.float32]:
        tokens = self._tokenizer.encode(text)
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {name: np.array([given[name]], np.int64) for name in self._inputs}
        mean: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean


@lru_cache(maxsize=2)
def load_model(name: str) -> Model:
    """From a folder, else from Hugging Face's cache, else by downloading it."""
    try:
        return Model(_find(name, [_TOKENIZER]), _find(name, _GRAPHS))
    except Exception as error:  # three libraries, whose errors have no common base
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ConfigError(f"cannot load the model {name} ({MODEL.name}): {cause}") from None


def _find(model: str, files: Sequence[str]) -> Path:
    folder = Path(model)
    if folder.is_absolute() or model.startswith("."):
        found = next((folder / file for file in files if (folder / file).is_file()), None)
    else:
        found = _from_hub(model, files)
    if found is None:
        raise FileNotFoundError(f"found no {' or '.join(files[-2:])}")
    return found


def _from_hub(model: str, files: Sequence[str]) -> Path | None:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    for file in files:
        if isinstance(cached := hub.try_to_load_from_cache(model, file), str):
            return Path(cached)
    for file in files:
        try:
            # One short try first: a download keeps trying for half a minute, and says so each time.
            hub.get_hf_file_metadata(hub.hf_hub_url(model, file), timeout=_HUB_SECONDS)
        except HfHubHTTPError as error:
            if error.response.status_code == HTTPStatus.NOT_FOUND:
                continue
            raise
        return Path(hub.hf_hub_download(model, file))
    return None
