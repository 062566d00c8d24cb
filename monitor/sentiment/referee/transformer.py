"""A three-class sentiment model in ONNX form, from a folder or the Hugging Face hub."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer
from xxhash import xxh3_64

from monitor.errors import MonitorError
from monitor.records import LABELS
from monitor.sentiment.labels import parse_label
from monitor.sentiment.referee.wordpieces import MAX_TOKENS, Reader

GRAPHS = ("model.onnx", "onnx/model.onnx")
_INPUTS = {"input_ids", "attention_mask", "token_type_ids"}


class _Config(msgspec.Struct):
    id2label: dict[int, str]


class Transformer:
    """Runs each post alone, one per core.

    Quantised models scale their activations by the whole input, so a post run in a batch would be
    scored by its neighbours too, and a resumed replay would differ from an unbroken one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with self._using("config.json"):
            self._columns = _label_columns((folder / "config.json").read_bytes())
        with self._using("tokenizer.json"):
            self._reader = Reader(Tokenizer.from_file(str(folder / "tokenizer.json")))
        self._graph = next((name for name in GRAPHS if (folder / name).exists()), GRAPHS[0])
        with self._using(self._graph):
            self._session = _open(folder / self._graph)
        self._inputs = {
            each.name: np.int32 if "int32" in each.type else np.int64
            for each in self._session.get_inputs()
            if each.name in _INPUTS
        }
        self._pool = ThreadPoolExecutor(os.cpu_count(), "referee")
        # A misfit shows now, and not in the middle of a feed.
        self.probabilities(["", "a long post " * MAX_TOKENS])

    def digest(self) -> bytes:
        """A hash of its files, with any weights that lie beside the graph."""
        digest = xxh3_64()
        for name in ("config.json", "tokenizer.json", f"{self._graph}*"):
            for path in sorted(self._folder.glob(name)):
                with path.open("rb") as file:
                    hashlib.file_digest(file, lambda: digest)
        return digest.digest()

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """A row for each text, and a column for each of LABELS."""
        posts = [self._reader.ids(text) for text in texts]
        distinct = dict.fromkeys(posts)  # reposts come in crowds
        with self._using(self._graph):
            scored = dict(zip(distinct, self._pool.map(self._score, distinct), strict=True))
        return np.array([scored[post] for post in posts]).reshape(-1, len(LABELS))

    def _score(self, post: tuple[int, ...]) -> NDArray[np.float64]:
        values = {
            "input_ids": post,
            "attention_mask": (1,) * len(post),
            "token_type_ids": (0,) * len(post),
        }
        inputs = {name: np.array([values[name]], kind) for name, kind in self._inputs.items()}
        logits = self._session.run(None, inputs)[0]
        if logits.shape != (1, len(LABELS)) or not np.isfinite(logits).all():
            raise ValueError(f"it must give 3 finite scores a post, and gave shape {logits.shape}")
        odds: NDArray[np.float64] = np.exp(logits[0, self._columns] - logits.max(), dtype=float)
        return odds / float(odds.sum())

    @contextmanager
    def _using(self, file: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # tokenizers and ONNX Runtime raise no narrower common class
            path = self._folder / file
            cause = " ".join(str(error).split()) if path.exists() else "there is no such file"
            raise MonitorError(
                f"Cannot use {path} as a referee: {cause.rstrip('.')}. Choose a model of negative, "
                "neutral and positive that has model.onnx, tokenizer.json and config.json."
            ) from error


def _label_columns(config: bytes) -> list[int]:
    """Where each of LABELS is among the model's outputs."""
    names = msgspec.json.decode(config, type=_Config).id2label
    places = [parse_label(names.get(column)) for column in range(len(names))]
    if len(places) != 3 or set(places) != {0, 1, 2}:
        raise ValueError(f"its id2label names {', '.join(names.values())}")
    return [places.index(place) for place in range(3)]


def _open(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors arrive as exceptions
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
