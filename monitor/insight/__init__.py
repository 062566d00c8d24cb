"""Answers from stored posts: totals, the terms behind them, alerts and health."""
