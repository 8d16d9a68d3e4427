"""Rewrites a query so that Oxigraph compares and calculates as patterns do. Read `expressions.py` first.

Queries are run in `record/querying.py`.
"""
