"""From characters to features."""
