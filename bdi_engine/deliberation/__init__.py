"""Who chooses a plan: priority, a model or a person."""
