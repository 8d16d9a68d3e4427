"""Builds the answers of `explain`, `why-not`, `status` and `history`, and the run report, from the record.

Every answer is a tree of sentences: read `steps.py` and `trace.py` first. `why.py`, `why_not.py`, `status.py`,
`history.py` and `run_report.py` each build one answer. `wording.py` puts terms and statements into English,
`clauses.py` does so for patterns, and `provenance.py` adds the sources. `formats/` and `picture/` render the tree.
"""
