"""Patterns that say why they matched, where they stopped, and which changes can alter their answer."""
