"""Transport and position. Each source yields batches of events."""
