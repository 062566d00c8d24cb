"""One function for each job. They return data and print nothing."""
