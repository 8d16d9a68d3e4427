"""Shares one store between processes: readers use snapshots, and writers borrow the store from its server.

Start with `open_mind` in `minds.py`. `snapshots.py` makes the snapshots, and `link.py` talks to the server.
"""
