"""How well a model judges from what it is sent."""
