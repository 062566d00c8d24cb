"""Surges and swings: what is usual, what stands out, and telling someone once."""
