"""The BDI vocabulary, and the record of mental states that is written in it."""
