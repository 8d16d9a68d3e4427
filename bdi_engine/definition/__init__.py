"""Reads an agent file and checks it into typed goals, plans, tasks and rules.

Read `model.py` for the result, then `read_agent` in `reading.py`, which calls each stage in order. To add a property,
declare it in `language.py`, give it a field in `model.py` and read it in `building.py`. A module of `topics/` does all
three for its own properties. `actions.py` loads the Python that tasks call, and `versions.py` installs a definition in
a store.
"""
