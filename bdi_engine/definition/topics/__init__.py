"""The parts of the agent language beyond goals, plans, tasks and rules. Each has KINDS, PROPERTIES, check and build."""

from bdi_engine.definition.topics import attention, controller, learning, messaging, speaker

TOPICS = (attention, controller, learning, messaging, speaker)
