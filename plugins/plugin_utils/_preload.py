"""Does in the parent process what every worker would otherwise do on first use. It reads no configuration."""

from __future__ import annotations

import codecs
import functools
import ssl

from ..module_utils._input import yaml_io
from ..module_utils._libraries import has_at_least


@functools.cache
def preload(libraries: tuple[str, ...]) -> None:
    if not all(map(has_at_least, libraries)):
        return
    # The first document builds the YAML loader.
    yaml_io.load_all("{}", "an empty document")
    if "urllib3" in libraries:
        # Host names are encoded with this codec, and the first context sets OpenSSL up.
        codecs.lookup("idna")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
