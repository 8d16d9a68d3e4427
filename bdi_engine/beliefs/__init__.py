"""Triples into beliefs: sources, revision, time and inference."""
