"""`python -m bdi_engine` is the `bdi` command."""

import sys

from bdi_engine.cli import main

sys.exit(main())
