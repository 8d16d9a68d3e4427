"""The SPARQL syntax that patterns and queries share: parsing, rewriting and printing. Read `tree.py` first."""
