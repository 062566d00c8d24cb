"""The state of running monitors."""
