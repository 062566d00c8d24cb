"""The model file: a pickle of plain data, read without running code and checked before use."""

import io
import os
import pickle
import pickletools
import secrets
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from monitor.errors import MonitorError
from monitor.records import LABELS

# Covers the layout and the names of features. 2 has the layout of 1, and more kinds of feature.
FORMAT = 2
MAX_BYTES = 500_000_000
MAX_VOTERS = 99
MAX_FEATURES = 10_000_000
PAIRS = (0, 1), (0, 2), (1, 2)  # of indexes into LABELS

_PLAIN_DATA = {
    *("PROTO", "FRAME", "STOP", "MARK", "MEMOIZE", "BINGET", "BININT", "BININT1", "BININT2"),
    *("EMPTY_DICT", "SETITEM", "SETITEMS", "EMPTY_LIST", "APPEND", "APPENDS"),
    *("SHORT_BINUNICODE", "BINUNICODE", "SHORT_BINBYTES", "BINBYTES"),
}


@dataclass(frozen=True)
class Model:
    """Linear voters, folded. Each has three columns: its margin for the first of each of PAIRS."""

    labels: list[str]  # those that it can give
    voters: list[str]
    vocabulary: str  # a line for each row of the weights
    weights: NDArray[np.float32]
    # A post's length is √(1 + the number of its known features). The first row is the margins of
    # a post with none. Other posts start from the second row, plus the third times their length.
    biases: NDArray[np.float32]
    # A row for each of LABELS, whose logit weighs the margins, the margins over length, and 1.
    calibration: NDArray[np.float32]

    @property
    def features(self) -> list[str]:
        return self.vocabulary.split("\n")

    @property
    def places(self) -> list[int]:
        """Where its labels are in LABELS."""
        return [LABELS.index(label) for label in self.labels]

    @property
    def name(self) -> str:
        """Changes whenever a verdict could."""
        digest = xxh3_64(self.vocabulary.encode())
        for matrix in (self.weights, self.biases, self.calibration):
            digest.update(np.ascontiguousarray(matrix).data)
        return f"vote-{digest.hexdigest()[:6]}"


class _Stored(msgspec.Struct):
    format: Literal[1, 2]
    labels: Annotated[list[Literal["negative", "neutral", "positive"]], msgspec.Meta(min_length=2)]
    voters: Annotated[list[str], msgspec.Meta(min_length=1, max_length=MAX_VOTERS)]
    vocabulary: bytes
    weights: bytes
    biases: bytes
    calibration: bytes


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it names the code {module}.{name}")


def read_model(path: Path | None = None) -> Model:
    """Reads a model file, or the shipped model."""
    source = path or files("monitor.models").joinpath("default.pickle")
    try:
        with source.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise MonitorError(f"cannot read the model {source}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise MonitorError(f"{source} is over {MAX_BYTES // 10**6} MB, the limit for a model")
    try:
        if _version(data) > FORMAT:
            raise MonitorError(f"{source} is a model of a newer release: upgrade sentiment-monitor")
        return _check(msgspec.convert(_unpickle(data), _Stored))
    except (pickle.UnpicklingError, ValueError, TypeError, LookupError, AttributeError,
            EOFError, OverflowError, msgspec.ValidationError) as error:  # fmt: skip
        raise MonitorError(
            f"{source} is damaged or is not a model ({str(error)[:100]}): "
            "make one with `monitor train` or save_model"
        ) from None


def holds_model(path: Path) -> bool:
    """Whether a file opens as a model of any release does, even if the rest is damaged."""
    with path.open("rb") as file, suppress(ValueError):
        return _version(file.read(100)) > 0
    return False


def write_model(model: Model, path: Path) -> None:
    """Replaces the file in one step, so that a failure leaves the old one whole."""
    matrices = (m.astype("<f4").tobytes() for m in (model.weights, model.biases, model.calibration))
    fields = [FORMAT, model.labels, model.voters, model.vocabulary.encode(), *matrices]
    stored = dict(zip(_Stored.__struct_fields__, fields, strict=True))
    data = pickle.dumps(stored, protocol=4)
    try:
        _check(msgspec.convert(stored, _Stored))
    except (ValueError, msgspec.ValidationError) as error:
        raise MonitorError(f"this model cannot be saved: {error}") from None
    if len(data) > MAX_BYTES:
        raise MonitorError(f"the model is over {MAX_BYTES // 10**6} MB: use fewer features")
    draft = path.parent / f".{path.name}.{secrets.token_hex(4)}"
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise MonitorError(f"cannot write the model {path}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def _version(data: bytes) -> int:
    """Every format opens with its number, whatever may follow."""
    opening = (value for _, value, _ in islice(pickletools.genops(data), 8) if value is not None)
    version = next(opening, 0) if "format" in opening else 0  # `in` reads up to the key
    return version if isinstance(version, int) else 0


def _unpickle(data: bytes) -> object:
    # Refusing globals is not enough: five bytes of other opcodes can claim gigabytes.
    for opcode, _, _ in islice(pickletools.genops(data), 1000):
        if opcode.name not in _PLAIN_DATA:
            raise ValueError(f"it holds more than plain data: {opcode.name}")
        if opcode.name == "STOP":
            return _DataUnpickler(io.BytesIO(data)).load()
    raise ValueError("it has too many parts")


def _check(stored: _Stored) -> Model:
    rows, columns = stored.vocabulary.count(b"\n") + 1, 3 * len(stored.voters)
    if rows > MAX_FEATURES:
        raise ValueError(f"it has over {MAX_FEATURES:,} features")
    return Model(
        sorted(set(stored.labels)),
        stored.voters,
        stored.vocabulary.decode(),
        _matrix(stored.weights, rows, columns),
        _matrix(stored.biases, 3, columns),
        _matrix(stored.calibration, 3, 2 * columns + 1),
    )


def _matrix(data: bytes, rows: int, columns: int) -> NDArray[np.float32]:
    if len(data) != 4 * rows * columns:
        raise ValueError("its matrices do not fit its voters and features")
    matrix = np.frombuffer(data, "<f4").reshape(rows, columns)
    if not -1e9 < matrix.min() <= matrix.max() < 1e9:
        raise ValueError("a weight is out of range")
    return matrix
