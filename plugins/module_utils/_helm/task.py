"""The options of one release's task, and the function that runs it."""

from __future__ import annotations

from .._objects.diff import DIFF_OPTIONS
from .._runtime.module import COLLECTION, Module, Result
from .chart.source import SOURCE_OPTIONS
from .chart.values import VALUES_OPTIONS
from .cli.connection import ConnectedHelm, connected_spec
from .release.absent import RemovalOptions, remove
from .release.options import RELEASE_OPTIONS, ReleaseOptions
from .release.present import deploy

SPEC = connected_spec(
    {
        **RELEASE_OPTIONS,
        **SOURCE_OPTIONS,
        **VALUES_OPTIONS,
        **DIFF_OPTIONS,
        "remote_src": {"type": "bool"},
        "release_state": {"type": "str", "default": "present", "choices": ["present", "absent"], "aliases": ["state"]},
        "upgrade": {"type": "str", "default": "auto", "choices": ["auto", "always", "never"]},
        "chart_ref": {"type": "path"},
        "chart_devel": {"type": "bool", "default": False},
        "repo_username": {"type": "str", "aliases": ["chart_repo_username"]},
        "repo_password": {"type": "str", "no_log": True, "aliases": ["chart_repo_password"]},
        "pass_credentials": {"type": "bool", "default": False, "no_log": False},
        "chart_ca_cert": {"type": "path"},
        "insecure_skip_tls_verify": {"type": "bool", "default": False, "aliases": ["skip_tls_certs_check"]},
        "dependency_update": {"type": "bool", "default": False, "aliases": ["dep_up"]},
        "dependency_build": {"type": "bool", "default": False},
        "sensitive_values": {"type": "dict"},
        "reset_values": {"type": "bool", "default": True},
        "reuse_values": {"type": "bool"},
        "reset_then_reuse_values": {"type": "bool", "default": False},
        "skip_schema_validation": {"type": "bool", "default": False},
        "post_renderer": {"type": "str"},
        "post_renderer_args": {"type": "list", "elements": "str"},
        "post_renderer_inputs": {"type": "list", "elements": "path"},
        "patches": {
            "type": "list",
            "elements": "dict",
            "options": {"target": {"type": "dict", "required": True}, "patch": {"type": "raw", "required": True}},
        },
        "create_namespace": {"type": "bool", "default": False},
        "skip_crds": {"type": "bool", "default": False},
        "take_ownership": {"type": "bool", "default": False},
        "force": {"type": "bool", "default": False},
        "server_side": {"type": "str", "choices": ["auto", "true", "false"]},
        "replace": {"type": "bool", "default": False},
        "wait_timeout": {"type": "str"},
        "atomic": {"type": "bool", "default": False},
        "test": {"type": "bool", "default": False},
        "purge": {"type": "bool", "default": True},
        "drift": {"type": "str", "default": "ignore", "choices": ["ignore", "warn", "correct"]},
        "ignore_fields": {"type": "list", "elements": "str"},
        "recover_pending_after": {"type": "str"},
        "upgrade_crds": {"type": "bool", "default": False},
    },
    mutually_exclusive=[
        ("replace", "history_max"),
        ("wait_timeout", "timeout"),
        ("force", "server_side"),
        ("force", "force_conflicts"),
    ],
    required_together=[("repo_username", "repo_password")],
    required_if=[("release_state", "present", ["chart_ref"])],
    unshown=["sensitive_values"],
)


def run(module: Module) -> Result:
    params = module.params
    if params["wait_timeout"] is not None:
        module.deprecate(
            "The 'wait_timeout' parameter is deprecated and will be removed in version 7.0.0. Use 'timeout' instead.",
            version="7.0.0",
            collection_name=COLLECTION,
        )
    helm = ConnectedHelm.of(module, params["release_namespace"])
    if params["release_state"] == "absent":
        return remove(module, helm, RemovalOptions.of(params))
    return deploy(module, helm, ReleaseOptions.of(params))
