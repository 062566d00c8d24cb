"""Find the model that a user names: in a folder, or on the Hugging Face hub."""

import re
from pathlib import Path

import huggingface_hub

from monitor.errors import MonitorError
from monitor.sentiment.referee.transformer import GRAPHS

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def find_model(source: str) -> tuple[Path, str]:
    """The model's folder, and a name for it that gives away no local path."""
    folder = Path(source).expanduser()
    if source and folder.is_dir():
        return folder, folder.resolve().name
    if folder.exists() or not _HUB_NAME.fullmatch(source):
        raise MonitorError(
            f"The referee model {source!r} is not a folder. Give the folder that holds "
            "model.onnx, or OWNER/NAME for a model on the Hugging Face hub."
        )
    wanted = ["config.json", "tokenizer.json", *GRAPHS, *(f"{graph}_data" for graph in GRAPHS)]
    try:
        return Path(huggingface_hub.snapshot_download(source, allow_patterns=wanted)), source
    except Exception as error:  # the client lets its HTTP library's errors through
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise MonitorError(
            f"The referee model {source!r} is not a folder, and the Hugging Face hub did not "
            f"supply it: {cause}. Check the name and the connection."
        ) from error
