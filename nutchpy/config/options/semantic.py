"""Search by meaning."""

from nutchpy.config.setting import flag, number, text

SEMANTIC = flag(
    "indexer.semantic",
    False,
    "Also embed passages, to search by meaning. The index remembers this; an explicit false "
    "deletes its vectors.",
)
MODEL = text(
    "indexer.semantic.model",
    "Xenova/all-MiniLM-L6-v2",
    "A Hugging Face model with an ONNX file, or a folder that holds one. The index remembers it.",
)
MIN_SIMILARITY = number(
    "query.semantic.similarity.min",
    0.3,
    "The least cosine at which a passage counts as near to a query.",
    0,
    1,
)
