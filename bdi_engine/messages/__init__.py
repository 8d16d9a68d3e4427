"""Messages between agents: how they are stored, and what a receiver makes of them.

Read `message.py` first, then `outbox.py` and `inbox.py`. A task composes its message in
`bdi_engine.intentions.sending`, and `bdi_engine.society` carries it.
"""
