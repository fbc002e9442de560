"""A file for each question, with its call, its result class and its arithmetic."""
