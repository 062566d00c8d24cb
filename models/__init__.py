"""The shipped models, installed as `monitor.models`."""
