"""The `validate` option: a check against schemas by the kubernetes-validate library."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._cluster.client.api import Api
from .._cluster.client.errors import explained
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.libraries import require
from .results import FatalError


def schema_warnings(api: Api, option: Mapping[str, Any], document: Object) -> list[str]:
    try:
        require("kubernetes-validate")
    except CoreException as error:
        raise FatalError(error) from None
    with explained("Failed to read the server's version"):
        version = option.get("version") or api.discovery.server_version["gitVersion"]
    warnings, errors = _findings(dict(document), version, bool(option.get("strict", True)))
    subject = f"{document.get('kind')} {dig(document, 'metadata', 'name')}"
    if errors and option.get("fail_on_error"):
        raise FatalError("\n".join(f"{subject}: {text}" for text in errors))
    return [f"{subject}: {text}" for text in warnings + errors]


def _findings(document: Object, version: str, strict: bool) -> tuple[list[str], list[str]]:
    """Return the warnings and the errors."""
    from kubernetes_validate import utils, validate  # Slow to import, and seldom needed.

    try:
        validate(document, version, strict)
    except utils.ValidationError as error:
        path = [str(step) for step in error.path]
        in_secret = document.get("kind") == "Secret" and path[:1] in (["data"], ["stringData"])
        problem = "the value is not of the type required" if in_secret else error.message
        return [], [f"resource definition validation error at {'.'.join(path)}: {problem}"]
    except utils.VersionNotSupportedError:
        return [], [f"Kubernetes version {version} is not supported by kubernetes-validate"]
    except utils.SchemaNotFoundError as error:
        where = f"with API version {error.api_version} in Kubernetes version {error.version}"
        return [f"Could not find schema for object kind {error.kind} {where} (possibly Custom Resource?)"], []
    return [], []
