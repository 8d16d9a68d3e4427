"""Compiles successful explorations into plans (habits), and tracks how reliable each has proved.

Read `library.py` first, for what a habit is, then `compiling.py` for how one is learned. Whether a habit is followed
is decided in `bdi_engine.intentions.exploring`.
"""
