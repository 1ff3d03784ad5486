"""The differences from the reference that are intended."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.parity.comparison import Outcome
from tests.parity.fixtures import NAMESPACES
from tests.parity.generation import Task


@dataclass(frozen=True)
class Case:
    task: Task
    reference: Outcome
    ours: Outcome

    def given(self, option):
        return self.task.arguments.get(option)

    def is_empty(self, *options):
        """Say whether one of the options is given, but empty. Ansible turns a null that is required into ""."""
        return any(self.task.arguments.get(option, "omitted") in ("", None, [], [""], {}) for option in options)

    def reference_fails(self, text):
        return self.reference.failed and text in self.reference.message

    def we_refuse(self, text):
        return self.ours.failed and text in self.ours.message and not self.ours.after

    @property
    def we_do_nothing(self):
        return not (self.ours.failed or self.ours.changed or self.ours.after)


@dataclass(frozen=True)
class Intended:
    """Where `applies` holds, the `paths` may differ. `row` is the first cell of a row in docs/differences.md."""

    name: str
    row: str
    modules: str
    paths: tuple[str, ...]
    applies: Callable[[Case], object]


_MESSAGE = ("result.msg",)
_FAILURE = ("result.msg", "result.status", "result.reason", "result.error")
_STATUS = ("failed", "changed")


def _names_no_kind(case):
    """The reference then takes the document for a list, and stumbles over that."""
    return case.reference_fails("ResourceList") and not case.given("kind")


def _is_real_run_refusal(case):
    preconditions = (case.given("delete_options") or {}).get("preconditions")
    return case.task.check and preconditions and case.we_refuse("Failed to delete object: Operation cannot be")


def _adds_a_diff(case):
    return case.task.diff and "diff" not in case.reference.result


def _adds_a_diff_of_deletion_or_documents(case):
    result = case.ours.result
    has_entries = isinstance(result.get("result"), dict) and "results" in result["result"]
    is_covered = has_entries or result.get("method") == "delete"
    return _adds_a_diff(case) and is_covered


def _removes_pods_at_once(case):
    same_pods = case.reference.after.keys() == case.ours.after.keys()
    return same_pods and (case.given("delete_options") or {}).get("terminate_grace_period") == 0


def _rolls_back_just_its_target(case):
    """The fixtures' label `app` is their name."""
    selected = [selector.removeprefix("app=") for selector in case.given("label_selectors") or [] if selector]
    names = [case.given("name")] if case.given("name") else selected
    namespaces = [case.given("namespace")] if case.given("namespace") else NAMESPACES
    targets = {f"{case.given('kind')}/{namespace}/{name}" for name in names for namespace in namespaces}
    return case.reference.crashed and targets and case.ours.after.keys() == targets


def _has_no_document(case):
    return case.given("resource_definition") == [""] and case.reference_fails("list index out of range")


EXCEPTIONS = [
    Intended(
        "blank-selector-deletes-nothing",
        "`state: absent` with only blank `label_selectors`",
        "k8s",
        ("changed", "result.result", "result.diff", "stored.Secret/*"),
        lambda case: case.given("state") == "absent" and case.given("label_selectors") == [""] and case.we_do_nothing,
    ),
    Intended(
        "empty-target-deletes-nothing",
        "`delete_all` with an empty `template`, or a null `name`, `src` or `definition`",
        "k8s",
        ("changed", "result.result*", "result.method", "stored.Secret/*"),
        lambda case: (
            case.given("delete_all")
            and case.is_empty("template", "name", "src", "resource_definition")
            and case.reference.changed
            and case.we_do_nothing
        ),
    ),
    Intended(
        "empty-target-is-refused",
        "`k8s_scale` or `k8s_rollback` with a name, definition, namespace or selector that is given but empty",
        "k8s_*",
        (*_STATUS, "result.msg", "stored.Deployment/*"),
        lambda case: (
            case.task.module in ("k8s_scale", "k8s_rollback")
            and case.is_empty("name", "namespace", "src", "resource_definition", "label_selectors", "field_selectors")
            and case.we_refuse("is empty, so the task would")
        ),
    ),
    Intended(
        "blank-selector-drains-nothing",
        "`k8s_drain` with only blank `pod_selectors`",
        "k8s_drain",
        (*_STATUS, "result.msg", "stored.Node//spare.*", "stored.Pod/*"),
        lambda case: case.given("pod_selectors") == [""] and case.we_refuse("pod_selectors is empty"),
    ),
    Intended(
        "patched-never-creates",
        "`state: patched` with `apply`",
        "k8s",
        ("changed", "result.method", "result.result.*", "result.diff", "stored.ConfigMap/main/new"),
        lambda case: case.given("state") == "patched" and case.given("apply") and case.we_do_nothing,
    ),
    Intended(
        "failure-reports-earlier-writes",
        "A failure after earlier documents, or an eviction",
        "k8s",
        ("changed",),
        lambda case: case.task.scenario == "refused" and case.reference.failed and case.ours.changed,
    ),
    Intended(
        "entry-has-the-servers-sentence",
        "An error of the server",
        "k8s",
        ("result.result.results.1.error.msg",),
        lambda case: "Failed to create object: ConfigMap in version" in str(case.ours.result.get("result")),
    ),
    Intended(
        "diff-of-deletions-and-several-documents",
        "`--diff` of a deletion, or of several documents",
        "k8s*",
        ("result.diff", "result.result.results.*.diff"),
        _adds_a_diff_of_deletion_or_documents,
    ),
    Intended(
        "diff-masks-secrets",
        "A Secret in a diff or an error",
        "k8s",
        ("result.diff.before.data.password", "result.diff.after.data.password"),
        lambda case: case.task.scenario == "secret" and "******** (after)" in str(case.ours.result.get("diff")),
    ),
    Intended(
        "check-mode-tests-preconditions",
        "Check mode, a deletion whose `preconditions` do not hold",
        "k8s",
        _STATUS,
        _is_real_run_refusal,
    ),
    Intended(
        "force-replaces-a-custom-resource",
        "`force` on a custom resource",
        "k8s",
        (*_STATUS, "stored.Widget/main/web.*"),
        lambda case: case.reference_fails("resourceVersion: Invalid") and case.ours.result.get("method") == "replace",
    ),
    Intended(
        "empty-definition-is-ok",
        "An empty `definition` or `template` without `kind`",
        "k8s",
        ("failed",),
        lambda case: _names_no_kind(case) and case.is_empty("resource_definition", "template") and case.we_do_nothing,
    ),
    Intended(
        "empty-definition-patches-nothing",
        "An empty `definition` or `template` without `kind`",
        "k8s",
        ("result.result.results", "result.warnings"),
        lambda case: "kind=None,name=None" in str(case.reference.result.get("warnings")) and case.we_do_nothing,
    ),
    Intended(
        "template-excludes-every-spelling",
        "`template` beside `resource_definition`",
        "k8s",
        (*_STATUS, *_FAILURE, "stored.ConfigMap/main/web.*"),
        lambda case: case.given("template") and case.we_refuse("mutually exclusive: template|resource_definition"),
    ),
    Intended(
        "empty-path-of-a-template",
        "An empty name, namespace, path or command",
        "k8s",
        _MESSAGE,
        lambda case: case.given("template") == [""] and case.we_refuse("Please specify path for template."),
    ),
    Intended(
        "name-decides-beside-null-selectors",
        "`k8s_scale` or `k8s_rollback` with a name and null selectors",
        "k8s_*",
        (*_STATUS, "stored.Deployment/main/web.*"),
        lambda case: (
            case.task.module in ("k8s_scale", "k8s_rollback")
            and case.given("name") == "web"
            and case.reference_fails("_selectors' is of type NoneType")
        ),
    ),
    Intended(
        "rollback-needs-a-kind",
        "`k8s_rollback` without `kind`",
        "k8s_rollback",
        ("failed", "result.msg"),
        lambda case: not case.given("kind") and case.we_refuse("missing required arguments: kind"),
    ),
    Intended(
        "missing-kind-is-named",
        "A document without a kind",
        "k8s",
        _MESSAGE,
        lambda case: (_names_no_kind(case) or case.is_empty("kind")) and case.we_refuse("kind"),
    ),
    Intended(
        "no-list-pseudo-kind",
        "`k8s_cluster_info`, the kind `List`",
        "k8s_cluster_info",
        ("result.apis.v1.List",),
        lambda case: not case.ours.failed,
    ),
    Intended(
        "empty-authority-is-not-given",
        '`ca_cert: ""`',
        "k8s*",
        (*_STATUS, "stored.*"),
        lambda case: case.given("ca_cert") == "" and case.reference_fails("CERTIFICATE_VERIFY_FAILED"),
    ),
    Intended(
        "empty-namespace-of-a-pod",
        "An empty name, namespace, path or command",
        "k8s_*",
        _FAILURE,
        lambda case: "pod" in case.task.arguments and case.is_empty("namespace") and case.we_refuse("set namespace"),
    ),
    Intended(
        "empty-name",
        "An empty name, namespace, path or command",
        "k8s_*",
        _FAILURE,
        lambda case: case.is_empty("name") and case.we_refuse("invalid name ''"),
    ),
    Intended(
        "empty-pod-or-command",
        "An empty name, namespace, path or command",
        "k8s_*",
        _FAILURE,
        lambda case: any(case.is_empty(name) and case.we_refuse(f"{name} is empty") for name in ("pod", "command")),
    ),
    Intended(
        "null-pod-is-missing",
        "An empty name, namespace, path or command",
        "k8s_cp",
        _MESSAGE,
        lambda case: case.reference_fails("'status'") and case.we_refuse("missing required arguments: pod"),
    ),
    Intended(
        "empty-path",
        "An empty name, namespace, path or command",
        "k8s_cp",
        _MESSAGE,
        lambda case: (
            case.is_empty("local_path", "remote_path", "content")
            and (case.we_refuse("_path is empty") or case.we_refuse("local_path or content must have a value"))
        ),
    ),
    Intended(
        "empty-local-path-fetches-nothing",
        '`k8s_cp` from a pod, `local_path: ""`',
        "k8s_cp",
        (*_STATUS, "stored.file/local/*"),
        lambda case: case.given("state") == "from_pod" and case.we_refuse("local_path is empty"),
    ),
    Intended(
        "no-time-to-copy",
        "`k8s_cp`, `copy_timeout: 0`",
        "k8s_cp",
        _MESSAGE,
        lambda case: case.given("copy_timeout") == 0 and case.we_refuse("copy_timeout must be a positive number"),
    ),
    Intended(
        "empty-content-is-copied",
        '`k8s_cp`, `content: ""`',
        "k8s_cp",
        (*_STATUS, "stored.file/solo-app/whose.txt.*"),
        lambda case: case.given("content") == "" and case.reference_fails("not NoneType") and case.ours.changed,
    ),
    Intended(
        "no-grace-period",
        "`k8s_drain`, `terminate_grace_period: 0`",
        "k8s_drain",
        ("stored.Pod/*",),
        _removes_pods_at_once,
    ),
    Intended(
        "check-mode-runs-no-command",
        "`k8s_exec` in check mode",
        "k8s_exec",
        (*_STATUS, "result.msg", "result.std*", "stored.file/*/copy.txt"),
        lambda case: case.task.check and case.ours.result.get("stdout") == "" and not case.ours.after,
    ),
    Intended(
        "argv-can-stand-for-command",
        "`k8s_exec` without `command`",
        "k8s_exec",
        _MESSAGE,
        lambda case: "command" not in case.task.arguments and case.we_refuse("required: command, argv"),
    ),
    Intended(
        "condition-without-type-is-ignored",
        "`k8s_info`, a `wait_condition` without `type`",
        "k8s_info",
        ("failed",),
        lambda case: (
            case.reference_fails("even after waiting")
            and case.given("wait_condition") is not None
            and not case.given("wait_condition").get("type")
        ),
    ),
    Intended(
        "invalid-selector-fails",
        "`k8s_info` with an invalid selector, or while the kind's API is down",
        "k8s_info",
        ("failed",),
        lambda case: case.reference.result.get("resources") == [] and case.we_refuse("field label not supported"),
    ),
    Intended(
        "no-lines-of-a-log",
        "`k8s_log`, `tail_lines: 0`",
        "k8s_log",
        ("result.log", "result.log_lines"),
        lambda case: case.given("tail_lines") == 0 and case.ours.result.get("log") == "",
    ),
    Intended(
        "selectors-choose-pods",
        "`k8s_log` with `label_selectors` and an `api_version` that has no pods",
        "k8s_log",
        ("failed",),
        lambda case: case.given("label_selectors") and case.reference_fails("exact match for apps/v1.Pod"),
    ),
    Intended(
        "log-without-a-namespace",
        "An empty name, namespace, path or command",
        "k8s_log",
        _MESSAGE,
        lambda case: case.is_empty("namespace") and case.reference_fails("Pod /") and case.we_refuse("Pod"),
    ),
    Intended(
        "rollback-keeps-annotations",
        "`k8s_rollback`",
        "k8s_rollback",
        (
            "result.rollback_info.?.body.1.value.deployment.kubernetes.io/revision",
            "*.metadata.annotations.deployment.kubernetes.io/revision",
            "*.metadata.managedFields.?.fieldsV1.f:metadata*",
        ),
        lambda case: case.given("kind") == "Deployment" and case.reference.changed and case.ours.changed,
    ),
    Intended(
        "rollback-addresses-what-it-found",
        "`k8s_rollback` by selector, or without `api_version`",
        "k8s_rollback",
        (*_STATUS, "stored.Deployment/*", "stored.DaemonSet/*"),
        _rolls_back_just_its_target,
    ),
    Intended(
        "rollback-of-a-namespace",
        "`k8s_rollback` with a namespace, and no name or selector",
        "k8s_rollback",
        (*_STATUS, "stored.Deployment/main/*"),
        lambda case: (
            case.reference.crashed
            and case.given("namespace") == "main"
            and not {"name", "label_selectors", "field_selectors"} & case.task.arguments.keys()
        ),
    ),
    Intended(
        "diff-of-rollbacks",
        "`--diff` of `k8s_rollback` and `k8s_taint`",
        "k8s_rollback",
        ("result.diff",),
        _adds_a_diff,
    ),
    Intended(
        "diff-of-taints", "`--diff` of `k8s_rollback` and `k8s_taint`", "k8s_taint", ("result.diff",), _adds_a_diff
    ),
    Intended(
        "timeout-reports-the-scaling",
        "A wait that times out after a write",
        "k8s_scale",
        ("changed",),
        lambda case: case.reference_fails("Resource scaling timed out") and case.ours.changed and case.ours.after,
    ),
    Intended(
        "no-document-scales-nothing",
        "`k8s_scale` and `k8s_service` with only empty documents",
        "k8s_scale",
        ("failed",),
        lambda case: _has_no_document(case) and case.we_do_nothing,
    ),
    Intended(
        "no-document-leaves-the-options",
        "`k8s_scale` and `k8s_service` with only empty documents",
        "k8s_service",
        (*_STATUS, "stored.Service/main/web.*"),
        lambda case: _has_no_document(case) and case.given("name") == "web",
    ),
    Intended(
        "service-keeps-its-selector",
        "`k8s_service` without `type`, `ports` or `selector`",
        "k8s_service",
        ("*.spec.selector", "*.metadata.managedFields*"),
        lambda case: case.task.scenario == "update" and case.given("selector") is None,
    ),
    Intended(
        "service-keeps-its-ports",
        "`k8s_service` without `type`, `ports` or `selector`",
        "k8s_service",
        (*_STATUS, "stored.Service/main/web.metadata.*", "stored.Service/main/web.spec.selector.track"),
        lambda case: case.given("ports") is None and case.reference_fails("spec.ports: Required value"),
    ),
    Intended(
        "node-has-newer-fields",
        "`k8s_taint`, the returned node",
        "k8s_taint",
        (
            "result.result.metadata.cluster_name",
            "result.result.spec.pod_cidrs",
            "result.result.spec.pod_preemption_policy",
            "result.result.status.node_info.running_in_user_namespace",
        ),
        lambda case: case.reference.result.get("result"),
    ),
    Intended(
        "no-taints-to-remove",
        "`k8s_taint`, `absent` with no taints",
        "k8s_taint",
        _STATUS,
        lambda case: case.given("state") == "absent" and case.given("taints") in ([], [{}]) and case.we_do_nothing,
    ),
    Intended(
        "missing-file-is-named-first",
        "`k8s_cp` with `content` and a `local_path` that does not exist",
        "k8s_cp",
        _MESSAGE,
        lambda case: (
            case.reference_fails("exclusive: local_path|content") and case.we_refuse("does not exist in local")
        ),
    ),
]
