"""The shipped settings, installed as `monitor.defaults`."""
