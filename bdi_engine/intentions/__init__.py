"""Intentions step by step: calls, effects, pauses and recovery."""
