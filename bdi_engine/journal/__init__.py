"""The journal: all that an agent stores, as typed rows in SQLite. No other package speaks SQL.

Start with `schema.py`, which has every table. `table.py` reads and writes rows, `statements.py` triples, and
`journal.py` commits them together.
"""
