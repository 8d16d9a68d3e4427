"""Chooses among a desire's plans: by priority, by asking a model, or by waiting for a person.

Read `choice.py` first. A question is filled in `workspace.py`, worded in `prompt.py`, queued by `model_requests.py` and
`scheduler.py`, and sent through `model.py` and `chat.py`. Its answer is parsed in `replies.py`, and checked in
`freshness.py` and `checks.py`. `exploring.py` words the other kind of question: which task to run next.
"""
