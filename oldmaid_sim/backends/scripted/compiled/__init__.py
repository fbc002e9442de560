"""Compiles plain Python to machine code that gives exactly what Python gives, or gives up.

numba's own language wraps integers round, truncates and merges types, so this uses only the LLVM
that comes with numba. Every value keeps its Python type. Every operation must be in the table in
`allowed`, and where its answer might differ from Python's, a guard hands the game back to Python.
Errors are never raised here: they fail a guard too, and Python then raises them.
"""
