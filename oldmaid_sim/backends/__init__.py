"""The tools that engines are built from. Nothing here knows a particular game."""
