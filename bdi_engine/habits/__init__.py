"""Procedural memory: episodes compiled into plans, and how reliable each has proved."""
