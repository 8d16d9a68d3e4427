"""Habits against exploring each time, on a web shop whose checkout changes halfway."""
