"""Alerts that were raised."""
