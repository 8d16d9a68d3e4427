"""The bdi command."""
