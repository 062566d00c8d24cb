"""One page that sums up a period."""
