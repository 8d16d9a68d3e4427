"""Reads stores and backups of format 1, in which everything was quads in Oxigraph. No other code knows that format.

`store.py` migrates a store's folder, and `quads.py` turns the quads of a store or a backup into rows.
"""
