"""Loads beliefs from a remote SPARQL store, and pushes the agent's effects back to it.

To follow a load, read `loading` first: `construct` takes the query apart, and `answers` makes sure that no row is
missing. To follow a push, read `pushing` first: `changes` reads the effects, `holdings` reads the remote values and
writes the update, `merging` decides what to send, and `report` words the result. `endpoint`, `address` and
`credentials` do the HTTP for both.
"""
