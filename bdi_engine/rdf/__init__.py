"""RDF with no knowledge of agents. Read `terms.py` first: a term is its N-Triples text.

`files.py` and `syntax/` read RDF, and `writing.py` writes it. `store.py` and `graph.py` buffer changes to Oxigraph.
`sparql/` parses SPARQL, `patterns/` evaluates an agent file's conditions, `queries/` makes queries agree with those,
and `results.py` holds a query's answer.
`blank_nodes.py` labels blank nodes, and `blank_matching.py` follows them from load to load.
"""
