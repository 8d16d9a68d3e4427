"""Reads plain text into beliefs: a model proposes statements, code checks them, and a person accepts them.

Read `comprehending.py` first. `vocabulary.py` and `prompt.py` make the question. `claims.py`, `namesakes.py` and
`trial.py` check the answer, in that order, and `reading.py` holds the result that the person is shown.
"""
