"""The seven voters, and their file."""
