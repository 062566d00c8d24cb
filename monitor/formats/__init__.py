"""One record to its events. Pure functions, shared by the live sources and replay."""
