"""Terms, files, patterns and the store. Knows nothing of agents."""
