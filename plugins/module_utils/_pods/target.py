"""The options with which a task says which pods it means."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._objects.arg_specs import NAME_ARG_SPEC
from .._runtime.errors import CoreException
from .._runtime.module import Options

TARGET_OPTIONS: Options = {**NAME_ARG_SPEC, "label_selectors": {"type": "list", "elements": "str"}}


@dataclass(frozen=True)
class Target:
    """An object that has or is a pod, or else the pods that match some labels."""

    kind: str
    api_version: str
    name: str | None
    selectors: tuple[str, ...] = ()

    @classmethod
    def of(cls, params: Mapping[str, Any], default_kind: str | None = None) -> Target:
        for option in ("kind", "name"):
            if params[option] == "":
                raise CoreException(f"{option} is empty")
        kind, api_version = params["kind"], params["api_version"]
        if params["label_selectors"] is not None:
            if kind and kind.lower() != "pod":
                raise CoreException(f"label_selectors match pods, so they cannot be combined with kind {kind}")
            return cls("Pod", "v1", None, _checked(params["label_selectors"]))
        if params["name"] is None:
            raise CoreException("name or label_selectors must have a value")
        kind = kind or default_kind
        if not kind:
            raise CoreException("name needs kind, such as Deployment")
        return cls(kind, api_version, params["name"])

    @classmethod
    def unless_pod_is_named(cls, params: Mapping[str, Any]) -> Target | None:
        """For the modules that also have the option `pod`."""
        if params["pod"] == "":
            raise CoreException("pod is empty")
        if params["pod"] is not None:
            return None
        if params["name"] is None and params["label_selectors"] is None:
            raise CoreException("missing required arguments: pod. In its place, give kind and name, or label_selectors")
        return cls.of(params)


def _checked(selectors: list[str]) -> tuple[str, ...]:
    from .._objects.selector import matches

    if not selectors or not all(selector and selector.strip() for selector in selectors):
        raise CoreException("label_selectors is empty or has an empty item, which would match every pod")
    try:
        matches(selectors, {})
    except ValueError as error:
        raise CoreException(f"label_selectors: {error}") from None
    return tuple(selectors)
