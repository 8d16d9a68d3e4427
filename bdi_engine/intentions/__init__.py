"""Carries out intentions: commits to a plan, performs its tasks, and pauses, undoes or retries.

Read `machine.py` first, for the states of an intention, and `executor.py` for the step from each. Then `tasks.py` has
one task, `calls.py` one call, and `dispatcher.py` the calls under way. `reserving.py` holds what a paused plan will
need, `approval.py` holds work back for a person, and `operator_commands.py` records their answers. `learner.py` leads
to all that is not a written plan: exploring with a model, following habits, and repair. The terms are explained in
`bdi_engine.desires`.
"""
