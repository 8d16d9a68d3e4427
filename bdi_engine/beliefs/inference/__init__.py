"""The consequences of axioms and rules, kept up as their premises come and go."""
