"""Card games written in plain Python, by users or ready-made, for the scripted engines."""
