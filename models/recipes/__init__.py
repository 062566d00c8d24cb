"""Rebuilds the shipped weights, from a clone. The model card gives the commands."""
