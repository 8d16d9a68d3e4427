"""The record: an agent's beliefs, desires and intentions as RDF in the BDI ontology.

Read `vocabulary.py` for the store's graphs, then `record.py`, which writes nodes and commits. `views.py` lists the
properties that are derived rather than stored. SPARQL starts in `querying.py`. `checker.py` checks each commit
against the shapes, and `validation.py` a whole record. `folder.py` is the store's layout on disk.
"""
