"""One path for every post: match, score, threshold, commit."""
