"""Turning results and tables into text and files. Nothing here imports a result class."""
