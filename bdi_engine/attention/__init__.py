"""Which beliefs reach the one who decides."""
