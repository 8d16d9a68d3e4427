"""The agent file, checked into typed goals, plans, tasks and rules."""
