"""Parses SPARQL into a syntax tree, rewrites the tree, and prints it again. Read `tree.py` first.

Patterns and queries share the parser. `expressions.py` and `fallback.py` make Oxigraph compare and calculate as
patterns do. Queries are run in `record/querying.py`.
"""
