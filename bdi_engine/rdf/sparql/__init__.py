"""SPARQL text into a syntax tree, and back."""
