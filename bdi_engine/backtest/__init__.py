"""Backtests: another version of the agent goes through a store's history, in a store in memory.

`replay.py` has the loop, and `differences.py` the result. Throughout, *old* is what was recorded, and *new* is what the
other version does.
"""
