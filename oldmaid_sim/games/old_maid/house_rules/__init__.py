"""Old Maid's house rules, which users write in plain Python for the scripted engines."""
