"""Keeps the consequences of axioms and rules up to date as their premises come and go.

Read `truth_maintenance` first. After each change it runs a `reasoner.Round`, and `recording` stores the outcome as
beliefs. `prediction` runs a round for a change that has not happened, and `closure` for the world of another time.

To support another RDFS or OWL axiom, start in `axioms`; `schema` indexes them. `rules` and `strata` serve the agent
file's rules, and `doubts` tracks the conclusions that bad values leave unknown.
"""
