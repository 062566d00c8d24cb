"""The recipe that rebuilds the shipped referee: `python -m monitor.training.transformer`."""
