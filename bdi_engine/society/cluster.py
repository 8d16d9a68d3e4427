"""Joining a Ray cluster, or starting one that keeps to loopback.

As it comes, Ray finds its own address by way of a public one, and asks the cloud providers' metadata addresses where
it runs, even with usage statistics off. It does neither with these settings.
"""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from bdi_engine.errors import InputError
from bdi_engine.rdf.names import printable

LOOPBACK = "127.0.0.1"


@cache
def _home() -> TemporaryDirectory[str]:
    """Return a temporary HOME. It lasts for the process, as Ray puts its token there once and expects it later."""
    home = TemporaryDirectory(prefix="bdi-ray-")
    atexit.register(home.cleanup)
    (Path(home.name) / "ray_bootstrap_config.yaml").write_text("{}\n", encoding="ascii")
    return home


@contextmanager
def loopback_settings() -> Iterator[None]:
    """The environment in which Ray must be imported and started."""
    settings = {
        "HOME": _home().name,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled://none",
    }
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        from ray._private.ray_constants import ENABLE_RAY_CLUSTER

        if ENABLE_RAY_CLUSTER:  # read once, on import
            raise InputError(
                "Ray was imported before it could be told to keep to loopback. Leave the import to the society, "
                "or call ray.init() yourself first."
            )
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def joined(address: str | None) -> Iterator[str | None]:
    """Join or start a Ray cluster for the block. Yield the user's home folder, if Ray was given another."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        if address:
            raise InputError("This process has joined a Ray cluster already. Leave out the address to use that one.")
        yield None
    elif address:
        with _started(address=address):
            yield None
    else:
        home = str(Path.home())
        with loopback_settings(), _started(address="local", _node_ip_address=LOOPBACK, include_dashboard=False):
            yield home


@contextmanager
def _started(**options: object) -> Iterator[None]:
    import ray

    try:
        ray.init(logging_level="error", **options)  # type: ignore[arg-type]
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(printable(f"Ray could not be joined ({options['address']}): {error}")) from None
    try:
        yield
    finally:
        ray.shutdown()
