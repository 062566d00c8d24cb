"""The dashboard, the JSON API behind it, and the health and metrics endpoints."""
