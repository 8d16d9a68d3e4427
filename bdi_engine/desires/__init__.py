"""Works out which goals are wanted now, which plans apply to them, and in what order they are served.

Read `desire.py` first, for the state of a desire and its intention, then `desires.py`, which stores and queues them.
`triggers.py` finds the desires that a change concerns, `conditions.py` forms and ends them, and `options.py` finds
their plans. What an approval shows is in `proposals.py`, what it covers in `coverage.py`, and when it stops holding
in `approval_checks.py`.

Terms used here and in `intentions`:

- key, things: the values of a goal's eng:forEach variables. A goal has one open desire for each key.
- spelling: one way of writing a key. `1.0` and `1.00` are two spellings of one key.
- mark: a label for what a desire waits for, by which a change finds it. See `wait_index.py`.
- word: a person's recorded answer (an eng:Word), such as an approval or a retry.
- standing call: a call that was made, is not harmless, and has not been undone.
- lapse: an ended desire lapses when its goal stops being wanted or met. Only then may the goal be taken up again.
"""
