"""The tasks that we refuse in words of our own, and without writing anything."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.parity.expected import Expected


@dataclass(frozen=True)
class Refusal:
    """Our message begins with `message`. The first that applies counts."""

    modules: str
    applies: Callable[[Expected], object]
    message: str


def _is_empty(option):
    return lambda case: case.given(option) in ("", [])


def _lacks(*options):
    return lambda case: not any(map(case.given, options))


def _reference_says(text):
    return lambda case: text in case.their_failure


def _has_a_false_precondition(case):
    return case.task.check and any((case.given("delete_options.preconditions") or {}).values())


def _has_an_invalid_selector(case):
    return case.given("field_selectors") == ["spec.unknown=1"]


def _selects_without_a_namespace(case):
    selects = case.task.module != "k8s" or case.given("label_selectors") or case.given("delete_all")
    return selects and _lacks("name", "namespace", "resource_definition", "src")(case)


def _selects_pods_everywhere(case):
    return case.given("label_selectors") and not case.given("namespace")


REFUSALS = [
    Refusal("*", _is_empty("host"), "Could not create API client: host is empty."),
    Refusal("k8s_rollback", lambda case: case.given("api_key"), "Failed to retrieve requested object: Unauthorized"),
    Refusal("k8s", _reference_says("Unable to connect to proxy"), "Failed to discover v1.ConfigMap: Request to"),
    Refusal("k8s_drain", _reference_says("Max retries exceeded"), "Failed to retrieve node 'spare' due to: Request"),
    Refusal(
        "k8s",
        lambda case: case.given("template") and case.given("resource_definition"),
        "parameters are mutually exclusive: template|resource_definition",
    ),
    Refusal(
        "k8s",
        lambda case: "ResourceList" in case.their_failure and case.given("resource_definition") != "",
        "Failed to find exact match for a document without a kind",
    ),
    Refusal(
        "k8s",
        lambda case: case.given("state") == "absent" and _has_a_false_precondition(case),
        "Failed to delete object: Operation cannot be fulfilled",
    ),
    Refusal(
        "k8s",
        lambda case: case.given("state") == "absent" and case.given("name") and not case.given("namespace"),
        "Failed to delete object: Namespace is required for v1.Secret",
    ),
    Refusal("k8s", _is_empty("validate.version"), "ConfigMap new: resource definition validation error"),
    Refusal(
        "k8s_info",
        _has_an_invalid_selector,
        "Exception 'field label not supported: spec.unknown",
    ),
    Refusal("k8s_info", _is_empty("name"), "name is empty, so the task would return every Secret."),
    Refusal("k8s_log", _is_empty("namespace"), "Pod not found: namespace is empty."),
    Refusal("k8s_log", _selects_pods_everywhere, "Pods match in the namespaces: main, other"),
    Refusal("k8s_log", _reference_says("'containerStatuses'"), "No pods in namespace other belong to Deployment"),
    Refusal("k8s_scale", _lacks("kind", "resource_definition", "src"), "Failed to find exact match for apps/v1.None"),
    Refusal("k8s_*", _reference_says("No matches found for"), "Failed to find exact match for"),
    Refusal("k8s_rollback", _lacks("kind"), "missing required arguments: kind"),
    Refusal("k8s_rollback", _is_empty("label_selectors"), "label_selectors is empty, so the task would roll back"),
    Refusal("k8s_rollback", _has_an_invalid_selector, 'Failed to retrieve requested object: "spec.unknown" is not'),
    Refusal("k8s k8s_rollback k8s_scale", _selects_without_a_namespace, "namespace is missing. Set it, or set all_"),
    Refusal("k8s_scale", _is_empty("label_selectors"), "label_selectors is empty, so the task would scale"),
    Refusal("k8s_cp", _is_empty("local_path"), "local_path is empty"),
    Refusal("k8s_cp", lambda case: case.given("copy_timeout") == 0, "copy_timeout must be a positive number"),
    Refusal(
        "k8s_cp k8s_exec k8s_service", _is_empty("namespace"), "missing required arguments: namespace; set namespace"
    ),
    Refusal("k8s_cp k8s_exec", _is_empty("pod"), "pod is empty"),
    Refusal("k8s_exec", _is_empty("command"), "the command is empty"),
    Refusal("k8s_exec", _lacks("command"), "one of the following is required: command, argv"),
]
