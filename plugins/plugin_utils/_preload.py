"""Does in the parent process what every worker would otherwise do on first use. It reads no configuration."""

from __future__ import annotations

import functools
import ssl

from ..module_utils import _yaml
from ..module_utils._libraries import has_at_least


@functools.cache
def preload(libraries: tuple[str, ...]) -> None:
    if not all(map(has_at_least, libraries)):
        return
    _yaml.load_all("builds: the loader", "preload")
    if "kubernetes" in libraries:
        "imports the codec for host names".encode("idna")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # The first one sets OpenSSL up.
