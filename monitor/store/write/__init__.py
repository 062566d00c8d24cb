"""Changes the posts and their totals."""
