"""Reads the posts and their totals."""
