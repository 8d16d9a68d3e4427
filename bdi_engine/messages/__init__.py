"""Messages between agents: what a task sends, and what its receiver makes of it. Carrying them is the society's job."""
