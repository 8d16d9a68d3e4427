"""Carries out intentions: commits to a plan, performs its tasks, and pauses, undoes or retries.

Read `executor.py` first, for the life of an intention, then `tasks.py` for one task and `calls.py` for one call.
`approval.py` holds work back for a person, and `operator_commands.py` records their answers. `learner.py` leads to
all that is not a written plan: exploring with a model, following habits, and repair. The terms are explained in
`bdi_engine.desires`.
"""
