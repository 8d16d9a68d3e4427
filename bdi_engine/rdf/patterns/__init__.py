"""The engine's own evaluator for the SPARQL patterns in an agent file. Read `pattern.py` first.

Unlike Oxigraph, it says which statements a solution matched, where a failed match stopped, and which changes can
alter the answer (`sites.py`). `compiler.py` turns a syntax tree into `steps.py`, which `block.py` orders and runs.
How values compare and add up is in `values.py`, for patterns and queries alike.
"""
