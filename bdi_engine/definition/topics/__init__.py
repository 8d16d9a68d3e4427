"""The parts of the agent language beyond goals, plans, tasks and rules.

Each module declares its KINDS of node and its PROPERTIES, has a `check` that reports faults in the nodes as they were
read, and a `build` that makes its typed settings from the checked statements.
"""

from bdi_engine.definition.topics import attention, controller, learning, messaging, speaker

TOPICS = (attention, controller, learning, messaging, speaker)
