"""Decides which beliefs reach the model or person who chooses a plan.

Read `workspace.py` for what they are shown. `neighbourhood.py` finds the things near a case and how they stand out
(`standing_out.py`). `weighing.py` weighs them by that and by their words (`topic.py`). `gate.py` scores the candidates,
and `compression.py` cuts the winners to a budget of tokens. `deliberation/workspace.py` calls them all.
"""
