"""Answers from stored posts: totals, themes, alerts and health."""
