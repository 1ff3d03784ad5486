"""The ordinary tasks that the generator varies, and an ordinary value for every option."""

from dataclasses import dataclass

from tests.parity.fixtures import GROUP, RUNNING
from tests.support import objects

# The reference does not have these options. Any other option of a module needs a value below.
ADDED_OPTIONS = {
    "all_namespaces",
    "all_pods",
    "argv",
    "concurrency",
    "create_only",
    "diff_format",
    "field_validation",
    "ignore_fields",
    "in_stages",
    "preflight",
    "prune",
    "recreate",
    "recursive",
    "remote_src",
    "request_timeout",
    "restart_on_config_change",
    "retry_timeout",
    "stdin",
    "stdin_file",
    "stdout_encoding",
    "stdout_file",
    "subresource",
    "timeout",
    "to_revision",
    "use_context_namespace",
    "wait_count",
    "wait_fail_fields",
    "wait_fields",
    "wait_log_lines",
    "wait_skip_kinds",
    "wait_state",
    "wait_strict",
}
# The reference has these options on other modules only.
ADDED_TO_MODULE = {
    "k8s_cp": {"api_version", "kind", "name", "label_selectors"},
    "k8s_exec": {"api_version", "kind", "name", "label_selectors"},
    "k8s_rollback": {"wait", "wait_timeout", "wait_sleep"},
}

# The options that say which objects a task acts on.
TARGETS = {"kind", "name", "namespace", "label_selectors", "field_selectors", "pod_selectors", "resource_definition"}

# Every password of the fixtures and the tasks.
PASSWORDS = ("of-web", "of-db", "rotated", "Tr0ub4dor", "not-a-valid-token")

# Booleans and choices come from the spec. `closed` is a port that the harness holds and that refuses connections.
CONNECTION_VALUES = {
    "api_key": ["not-a-valid-token"],
    "ca_cert": ["{{ cluster }}/ca.crt"],
    "client_cert": ["{{ cluster }}/admin.crt"],
    "client_key": ["{{ cluster }}/admin.key"],
    "context": ["test", "missing"],
    "host": ["https://{{ server }}/", "https://{{ closed }}"],
    "impersonate_groups": [["system:masters"]],
    "impersonate_user": ["nobody"],
    "kubeconfig": ["{{ cluster }}/kubeconfig", "{{ lookup('file', cluster ~ '/kubeconfig') | from_yaml }}"],
    "no_proxy": ["127.0.0.1"],
    "password": ["Tr0ub4dor"],
    "persist_config": [],
    "proxy": ["http://{{ closed }}"],
    "proxy_headers": [{"user_agent": "parity"}],
    "proxy_headers.basic_auth": ["someone:Tr0ub4dor"],
    "proxy_headers.proxy_basic_auth": ["someone:Tr0ub4dor"],
    "proxy_headers.user_agent": ["another"],
    "username": ["someone"],
    "validate_certs": [],
}

_WAIT = {"wait": True, "wait_timeout": 2, "wait_sleep": 1}
_CONFIG = objects.config_map("web", {"a": "9", "c": "3"}, labels={"app": "web"})
_NEW_CONFIG = objects.config_map("new", labels={"app": "new"})
_DEPLOYMENT = {"api_version": "apps/v1", "kind": "Deployment", "namespace": "main"}
_WIDGET = {"api_version": f"{GROUP}/v1", "kind": "Widget", "namespace": "main"}
# Secrets stand for any kind where a task can reach all namespaces, since the cluster has none of its own.
_SECRET = {"kind": "Secret", "namespace": "main"}

_SHARED_VALUES = {
    "api_version": ["apps/v1"],
    "field_selectors": [["metadata.name=db"], ["spec.unknown=1"]],
    "hidden_fields": [["metadata.managedFields", "metadata.labels.app"]],
    "kind": ["Missing"],
    "label_selectors": [["app=db"], ["app=missing"]],
    "name": ["db", "missing"],
    "namespace": ["other", "missing"],
    "wait_condition": [{"type": "Available"}],
    "wait_condition.reason": ["MinimumReplicasAvailable", "Another"],
    "wait_condition.type": ["Missing"],
    "wait_sleep": [2],
    "wait_timeout": [3],
}
_IN_A_POD = {"container": ["side"], "pod": ["duo", "missing"]}

# A dot leads to a suboption.
VALUES = {
    "k8s": {
        **_SHARED_VALUES,
        "delete_options": [{"propagationPolicy": "Background"}],
        "delete_options.gracePeriodSeconds": [7],
        "delete_options.preconditions": [{"resourceVersion": "1"}],
        "delete_options.preconditions.resourceVersion": ["2"],
        "delete_options.preconditions.uid": ["another"],
        "generate_name": ["generated-"],
        "resource_definition": [objects.config_map("db"), "kind: ConfigMap\nmetadata: {name: a}\n---\n"],
        "server_side_apply": [{"field_manager": "parity"}],
        "server_side_apply.field_manager": ["fixture"],
        "src": ["config.yml", "comments.yml"],
        "template": ["config.yml.j2", "comments.yml"],
        "validate": [{"fail_on_error": True}],
        "validate.version": ["1.33"],
    },
    "k8s_cluster_info": {},
    "k8s_cp": {
        **_IN_A_POD,
        "content": ["other content"],
        "copy_timeout": [60],
        "local_path": ["tree/", "missing"],
        "namespace": ["missing"],
        "remote_path": ["/work/data", "new/place"],
    },
    "k8s_drain": {
        "delete_options": [{"force": True}],
        "delete_options.terminate_grace_period": [7],
        "delete_options.wait_sleep": [1],
        "delete_options.wait_timeout": [1],
        "name": ["bystander", "missing"],
        "pod_selectors": [["app=bare"], ["app=missing"]],
    },
    "k8s_exec": {**_IN_A_POD, "command": ["sh -c 'echo out; echo err >&2; exit 3'"], "namespace": ["missing"]},
    "k8s_info": _SHARED_VALUES,
    "k8s_json_patch": {
        **_SHARED_VALUES,
        "patch": [[{"op": "remove", "path": "/missing"}], [{"op": "test", "path": "/metadata/name", "value": "web"}]],
    },
    "k8s_log": {**_SHARED_VALUES, "container": ["side"], "since_seconds": ["86400"], "tail_lines": [1]},
    "k8s_rollback": _SHARED_VALUES,
    "k8s_scale": {
        **_SHARED_VALUES,
        "current_replicas": [2, 5],
        "replicas": [2],
        "resource_definition": [objects.deployment("db")],
        "resource_version": ["1"],
        "src": ["deployment.yml"],
    },
    "k8s_service": {
        **_SHARED_VALUES,
        "ports": [[{"name": "admin", "port": 9000}]],
        "resource_definition": [objects.service("db", {"name": "dns", "port": 53})],
        "selector": [{"tier": "front"}],
        "src": ["service.yml"],
    },
    "k8s_taint": {
        "name": ["bystander", "missing"],
        "taints": [[{"key": "slow", "effect": "PreferNoSchedule"}]],
        "taints.key": ["slow"],
        "taints.value": ["cache"],
    },
}


@dataclass(frozen=True)
class Scenario:
    """`about` names the options that matter most here. A `wide` one could write to more objects than it should."""

    module: str
    name: str
    arguments: dict
    about: str = ""
    wide: bool = False


def _k8s():
    def scenario(name, about="", /, wide=False, **arguments):
        return Scenario("k8s", name, {"namespace": "main", **arguments}, about, wide)

    stranger = {**_NEW_CONFIG, "unknown": True}
    refused = objects.config_map("refused", {"port": 80})
    rolled = objects.deployment("web", objects.container(env=[{"name": "REVISION", "value": "3"}]))
    return [
        scenario("create", "append_hash namespace", resource_definition=_NEW_CONFIG),
        scenario(
            "update", "resource_definition template force merge_type hidden_fields state", resource_definition=_CONFIG
        ),
        scenario("unchanged", "apply", resource_definition=objects.config_map("web")),
        scenario("bare", "api_version generate_name src template", kind="ConfigMap", name="new"),
        scenario("nameless", "generate_name", kind="ConfigMap"),
        scenario("file", "src", src="config.yml"),
        scenario("template", "template", template="config.yml.j2"),
        scenario(
            "filtered", "label_selectors", resource_definition=[_CONFIG, _NEW_CONFIG], label_selectors=["app=web"]
        ),
        scenario("refused", "continue_on_error", resource_definition=[_CONFIG, refused, _NEW_CONFIG]),
        scenario("patch", state="patched", resource_definition=rolled),
        scenario("patch_missing", "apply", state="patched", resource_definition=_NEW_CONFIG),
        scenario("custom", "merge_type force", resource_definition=objects.custom(GROUP, "web", spec={"size": 2})),
        scenario("secret", resource_definition=objects.secret("web", password="rotated")),
        scenario("apply", apply=True, resource_definition=objects.config_map("applied", {"a": "9"})),
        scenario(
            "server_side",
            "server_side_apply",
            apply=True,
            server_side_apply={"field_manager": "parity"},
            resource_definition=_CONFIG,
        ),
        scenario("validate", "validate", validate={"fail_on_error": True}, resource_definition=stranger),
        scenario("wait", "wait wait_sleep wait_timeout wait_condition", name="web", **_DEPLOYMENT, **_WAIT),
        scenario("delete", wide=True, state="absent", name="web", **_SECRET),
        scenario("delete_pod", "delete_options", state="absent", kind="Pod", name="web"),
        scenario("delete_missing", state="absent", name="missing", **_WIDGET),
        scenario("delete_selected", wide=True, state="absent", label_selectors=["app=web"], **_SECRET),
        scenario("delete_all", "delete_all src template", wide=True, state="absent", delete_all=True, **_SECRET),
    ]


def _others():
    add_label = [{"op": "add", "path": "/metadata/labels/tier", "value": "front"}]
    web = {"name": "web", **_DEPLOYMENT}
    selected = {"label_selectors": ["app=web"], **_DEPLOYMENT}
    scale = {"replicas": 3, "wait": False}
    service = {"namespace": "main", "type": "ClusterIP", "ports": [{"name": "http", "port": 81}]}
    service["selector"] = {"app": "web", "track": "stable"}
    permissive = {"force": True, "ignore_daemonsets": True, "delete_emptydir_data": True}
    taint = {"key": "dedicated", "value": "web", "effect": "NoSchedule"}
    solo = {"namespace": RUNNING, "pod": "solo"}
    fetch = {"state": "from_pod", "local_path": "fetched", **solo}
    return [
        Scenario("k8s_cluster_info", "read", {}),
        Scenario("k8s_info", "named", {"name": "web", **_SECRET}, "name"),
        Scenario("k8s_info", "listed", _SECRET, "namespace label_selectors field_selectors metadata_only"),
        Scenario("k8s_info", "custom", _WIDGET, "api_version"),
        Scenario("k8s_info", "wait", {**web, **_WAIT}, "wait wait_sleep wait_timeout wait_condition"),
        Scenario("k8s_json_patch", "label", {"name": "web", "patch": add_label, **_SECRET}),
        Scenario("k8s_json_patch", "missing", {"name": "missing", "patch": add_label, **_WIDGET}),
        Scenario(
            "k8s_json_patch",
            "wait",
            {"patch": add_label, **web, **_WAIT},
            "wait wait_sleep wait_timeout wait_condition",
        ),
        Scenario("k8s_log", "named", {"name": "solo", "namespace": RUNNING}),
        Scenario("k8s_log", "container", {"name": "duo", "namespace": RUNNING, "container": "app"}, "container"),
        Scenario("k8s_log", "all", {"name": "duo", "namespace": RUNNING, "all_containers": True}, "all_containers"),
        Scenario("k8s_log", "selected", {"label_selectors": ["app=web"], "namespace": RUNNING}, "label_selectors"),
        Scenario("k8s_log", "workload", {**web, "namespace": RUNNING}, "api_version kind"),
        Scenario("k8s_rollback", "named", web, wide=True),
        Scenario("k8s_rollback", "selected", selected, "label_selectors"),
        Scenario("k8s_rollback", "daemon_set", {**_DEPLOYMENT, "kind": "DaemonSet", "name": "agent"}),
        Scenario("k8s_scale", "named", {**web, **scale}, wide=True),
        Scenario("k8s_scale", "selected", {**selected, **scale}, "label_selectors"),
        Scenario("k8s_scale", "all", {**_DEPLOYMENT, **scale}, "continue_on_error"),
        Scenario("k8s_scale", "job", {**web, **scale, "api_version": "batch/v1", "kind": "Job", "name": "batch"}),
        Scenario("k8s_scale", "wait", {**web, **scale, **_WAIT}, "wait wait_sleep wait_timeout"),
        Scenario("k8s_service", "update", {"name": "web", **service}),
        Scenario("k8s_service", "create", {"name": "new", **service}, "type"),
        Scenario("k8s_service", "delete", {"name": "web", "namespace": "main", "state": "absent"}, "name namespace"),
        Scenario("k8s_drain", "drain", {"name": "spare", "delete_options": permissive}, "delete_options name"),
        Scenario("k8s_drain", "selected", {"name": "spare", "pod_selectors": ["app=web"]}, "pod_selectors"),
        Scenario("k8s_drain", "refused", {"name": "spare"}, "state"),
        Scenario("k8s_drain", "uncordon", {"name": "bystander", "state": "uncordon"}, "name"),
        Scenario("k8s_taint", "update", {"name": "spare", "taints": [taint]}, "taints name"),
        Scenario("k8s_taint", "add", {"name": "spare", "taints": [{**taint, "key": "new"}]}, "replace"),
        Scenario("k8s_taint", "remove", {"name": "spare", "taints": [taint], "state": "absent"}, "taints"),
        Scenario("k8s_exec", "write", {"command": "cp whose.txt copy.txt", **solo}),
        Scenario("k8s_exec", "read", {"command": "cat whose.txt", **solo, "pod": "duo"}, "container"),
        Scenario("k8s_cp", "file", {"local_path": "note.txt", "remote_path": "/work/note.txt", **solo}),
        Scenario("k8s_cp", "tree", {"local_path": "tree", "remote_path": "/work/data", **solo}, "no_preserve"),
        Scenario("k8s_cp", "content", {"content": "text", "remote_path": "/work/whose.txt", **solo}, "content"),
        Scenario("k8s_cp", "fetch", {"remote_path": "/work/whose.txt", **fetch}, "remote_path"),
        Scenario("k8s_cp", "fetch_tree", {"remote_path": "/work/data", **fetch}, "local_path"),
    ]


SCENARIOS = _k8s() + _others()
