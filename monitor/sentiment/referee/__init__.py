"""The optional transformer."""
