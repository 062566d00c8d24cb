"""Checks the libraries of the `referee` extra, so that their faults are not blamed on a model."""

from importlib import import_module, metadata

from packaging.requirements import Requirement

from monitor.errors import MonitorError


def require_extra(who: str) -> None:
    for needed in map(Requirement, metadata.requires("sentiment-monitor") or ()):
        if 'extra == "referee"' in str(needed.marker) and (lack := _lack(needed)):
            raise MonitorError(
                f"{who} needs {lack}, of the extra `referee`. Install it with: "
                "pip install '.[referee]' in the project's folder"
            )


def _lack(needed: Requirement) -> str | None:
    module = needed.name.replace("-", "_")
    try:
        import_module(module)
    except ImportError:
        return module
    # Builds such as onnxruntime-gpu go by another name, and are taken on trust.
    for installed in metadata.distributions(name=needed.name):
        fits = needed.specifier.contains(installed.version, prereleases=True)
        return None if fits else f"{module}{needed.specifier}, not {installed.version}"
    return None
