"""Decides which beliefs reach the model or person who chooses a plan. It does no I/O.

Read `workspace.py` for what they are shown. `gate.py` scores the candidates, and `compression.py` cuts the winners to a
budget of tokens. `deliberation/workspace.py` finds the candidates in the store and calls both.
"""
