"""Does in the parent process what every worker would otherwise do on first use. It reads no configuration."""

from __future__ import annotations

import codecs
import functools
import importlib
import ssl

from ..module_utils._objects.input import yaml_io
from ..module_utils._runtime.libraries import has_at_least

# A module imports these only when its task needs them. Imported here, they are not compiled again in each worker.
_COMMONLY_USED = ("_objects.merging.three_way", "_cluster.waiting.wait")


@functools.cache
def preload(libraries: tuple[str, ...]) -> None:
    if not all(map(has_at_least, libraries)):
        return
    # The first document builds the YAML loader.
    yaml_io.load_all("{}", "an empty document")
    if "urllib3" in libraries:
        for name in _COMMONLY_USED:
            importlib.import_module(f"..module_utils.{name}", __package__)
        # Host names are encoded with this codec, and the first context sets OpenSSL up.
        codecs.lookup("idna")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
