"""Draws a trace for the HTML format, notebooks and the explorer. Start with `flow.py`."""
