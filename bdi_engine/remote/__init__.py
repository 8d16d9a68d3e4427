"""Remote SPARQL stores: as a source of beliefs, and as the place where effects go."""
