"""The API of the cluster that helm uses, as the user that helm is."""

from __future__ import annotations

import os
from typing import cast

from ..._cluster.client.api import Api
from ..._runtime.module import Module
from .binary import Helm
from .connection import ConnectedHelm


def environment_of(helm: Helm) -> dict[str, str]:
    return {name: value for name, value in {**os.environ, **helm.environment}.items() if value}


def connect_as(helm: Helm, module: Module) -> Api:
    return Api.open(cast(ConnectedHelm, helm).connection, lambda: module.tmpdir, module.warn, bool(module.check_mode))
