"""Prepares each RDF format so that Oxigraph parses it safely and without loss.

`rdf/files.py` calls these modules. Read `faults.py` first, which has the limits on a file.
"""
