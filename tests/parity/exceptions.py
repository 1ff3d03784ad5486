"""The outcomes that differ from the reference's on purpose. Each function edits the expected outcome into ours."""

from tests.parity.expected import Beginning
from tests.parity.fixtures import KINDS

EXCEPTIONS = []

_REVISION = "deployment.kubernetes.io/revision"


def exception(modules):
    """They apply in the order in which they are written."""

    def register(edit):
        EXCEPTIONS.append((modules, edit))
        return edit

    return register


def _subject(found):
    return f"{found['kind']} {found['metadata']['namespace']}/{found['metadata']['name']}"


def _labelled(found, before, after):
    return {"before": before, "after": after, "before_header": _subject(found), "after_header": _subject(found)}


def _typed(found):
    """The items of a list, which is how the harness reads objects, have no apiVersion."""
    return {**found, "apiVersion": KINDS[found["kind"]][0].split("/", 2)[2]}


def _whole(found):
    """Return an object as a diff shows it when it is created or deleted."""
    shown = _typed(found)
    shown["metadata"] = {key: value for key, value in found["metadata"].items() if key != "managedFields"}
    if found["kind"] == "Secret":
        shown["data"] = dict.fromkeys(found["data"], "********")
    return shown


def _selects_another_name(case):
    """The fixtures' label `app` is their name."""
    selectors = [*(case.given("label_selectors") or ()), *(case.given("field_selectors") or ())]
    return case.given("name") and any(not selector.endswith(f"={case.given('name')}") for selector in selectors)


def _entries(case):
    result = case.result.get("result")
    return result.get("results", []) if isinstance(result, dict) else []


@exception("k8s")
def an_empty_definition_is_nothing_to_do(case):
    if case.given("resource_definition") == "" and "ResourceList" in case.their_failure:
        case.succeed(changed=False, result={"results": []})


@exception("k8s")
def force_replaces_a_custom_object(case):
    if "resourceVersion: Invalid" in case.their_failure:
        case.succeed(changed=True, method="replace")
        widget = case.result["result"] = case.write("Widget/main/web")
        del widget["metadata"]["labels"]
        widget["metadata"]["generation"] = 2
        widget["spec"] = {"size": 2}
        if case.task.diff:
            before = {"labels": {"app": "web"}, "generation": 1, "resourceVersion": "<old version>"}
            case.result["diff"] = {
                "before": {"metadata": before, "spec": {"parts": ["a", "b"], "size": 1}},
                "after": {"metadata": {"generation": 2, "resourceVersion": "<new version>"}, "spec": {"size": 2}},
            }


@exception("k8s")
def a_failure_reports_the_documents_before_it(case):
    if case.task.scenario == "refused" and "cannot be handled as a ConfigMap" in case.their_failure:
        case.changed = True
        if case.task.diff:
            before, after = {"data": {"a": "1"}}, {"data": {"a": "9", "c": "3"}}
            before["metadata"] = {"resourceVersion": "<old version>"}
            after["metadata"] = {"resourceVersion": "<new version>"}
            if case.task.check:
                before["metadata"] = after["metadata"] = {}
            case.result["diff"] = [_labelled(case.at_start("ConfigMap/main/web"), before, after)]
            case.without_managed_fields = True


@exception("k8s")
def a_refused_document_has_the_servers_sentence(case):
    for entry in _entries(case):
        if "error" in entry:
            entry["error"]["msg"] = Beginning('Failed to create object: ConfigMap in version "v1" cannot be handled')
            entry["error"]["error"] = 400


@exception("k8s")
def several_documents_have_a_diff(case):
    changed = [entry for entry in _entries(case) if entry["changed"]]
    if case.task.diff and changed:
        case.result["diff"] = [
            _labelled(entry["result"], **entry.get("diff", {"before": {}, "after": _whole(entry["result"])}))
            for entry in changed
        ]


@exception("k8s k8s_service")
def a_deletion_has_a_diff(case):
    if not (case.task.diff and case.changed and case.result.get("method") == "delete"):
        return
    answers = case.result["result"] if isinstance(case.result["result"], list) else [case.result["result"]]
    identities = [answer.get("details", answer["metadata"])["uid"] for answer in answers]
    deleted = [case.at_start(uid.removeprefix("<uid of ").removesuffix(">")) for uid in identities]
    diffs = [_labelled(found, _whole(found), {}) for found in deleted]
    case.result["diff"] = diffs[0] if len(diffs) == 1 else diffs


@exception("k8s")
def a_diff_masks_the_values_of_a_secret(case):
    if case.task.scenario == "secret" and "diff" in case.result:
        sides = case.result["diff"]
        for side in ("before", "after"):
            sides[side]["data"]["password"] = f"******** ({side})"


@exception("k8s_cluster_info")
def list_is_not_a_kind(case):
    if not case.failed:
        case.result["apis"]["v1"].pop("List", None)


@exception("k8s_cp")
def empty_content_is_an_empty_file(case):
    if case.given("content") == "":
        for file in case.stored.values():
            file["text"] = ""


@exception("k8s_drain")
def a_grace_period_of_zero_removes_pods_at_once(case):
    if case.given("delete_options.terminate_grace_period") == 0:
        case.stored.update({key: None for key in case.stored if key.startswith("Pod/")})


@exception("k8s_drain")
def a_timeout_fails_the_drain(case):
    if "timeout reached while pods were still running" in case.notices:
        case.fail("timeout reached while pods were still running. Still there: main/")


@exception("k8s_exec")
def check_mode_runs_no_command(case):
    if case.task.check and (not case.failed or "Handshake status 404" in case.their_failure):
        silence = {"stdout": "", "stdout_lines": [], "stderr": "", "stderr_lines": [], "rc": 0, "return_code": 0}
        case.succeed(changed=True, msg="The command was not run, because of check mode.", **silence)


@exception("k8s_info")
def a_wait_for_what_never_appears_fails(case):
    if case.given("wait") and not case.failed and case.result["resources"] == []:
        case.fail(f"Failed to gather information about {case.given('kind')}(s) even after waiting for 2 seconds")


@exception("k8s_log")
def no_lines_is_an_empty_log(case):
    if case.given("tail_lines") == 0 and not case.failed:
        case.result.update(log="", log_lines=[""])


@exception("k8s_rollback")
def a_rollback_that_finds_nothing_fails(case):
    finds_nothing = case.result.get("rollback_info") == []
    if case.given("kind") == "Missing":
        case.fail("Failed to find exact match for apps/v1.Missing")
    elif finds_nothing and case.given("name"):
        case.fail("Failed to retrieve requested object")
    elif finds_nothing or _selects_another_name(case):
        case.refuse("There is nothing to roll back: found no matching", rollback_info=[])


@exception("k8s_rollback")
def a_rollback_needs_no_name_or_api_version(case):
    """The reference sends its patch to an object named None."""
    if "404" not in case.their_failure:
        return
    selected = [selector.removeprefix("app=") for selector in case.given("label_selectors") or ()]
    names = [case.given("name")] if case.given("name") else selected or ["db", "web"]
    case.succeed(changed=True, rollback_info=[])
    for name in names:
        deployment = case.write(f"Deployment/main/{name}")
        deployment["metadata"]["generation"] = 2
        template = deployment["spec"]["template"]
        template["spec"]["containers"][0]["env"][0]["value"] = "1"
        body = [
            {"op": "replace", "path": "/spec/template", "value": template},
            {"op": "replace", "path": "/metadata/annotations", "value": {}},
        ]
        entry = {"changed": True, "method": "patch", "body": body, "resources": _typed(deployment)}
        case.result["rollback_info"].append(entry)


@exception("k8s_rollback")
def a_rollback_leaves_the_revision_to_the_controller(case):
    for entry in case.result.get("rollback_info", ()):
        if entry["resources"]["kind"] == "Deployment":
            case.without_managed_fields = True
            entry["body"][1]["value"] = {_REVISION: "2"}
            for deployment in (entry["resources"], *case.stored.values()):
                deployment["metadata"]["annotations"] = {_REVISION: "2"}


@exception("k8s_rollback")
def a_rollback_has_a_diff(case):
    def side(revision, generation, version):
        container = {"name": "app", "env": [{"name": "REVISION", "value": revision}]}
        spec = {"spec": {"template": {"spec": {"containers": [container]}}}}
        return spec if case.task.check else {"metadata": {"generation": generation, "resourceVersion": version}, **spec}

    if case.task.diff and case.changed:
        sides = side("2", 1, "<old version>"), side("1", 2, "<new version>")
        case.result["diff"] = [_labelled(entry["resources"], *sides) for entry in case.result["rollback_info"]]


@exception("k8s_scale")
def selectors_count_beside_a_name(case):
    if _selects_another_name(case) and not case.failed:
        case.succeed(changed=False, result={})


@exception("k8s_scale")
def several_scaled_objects_have_a_diff(case):
    if case.task.diff and (changed := [entry for entry in case.result.get("results", ()) if entry["changed"]]):
        case.result["diff"] = [_labelled(entry["result"], **entry["diff"]) for entry in changed]


@exception("k8s_scale")
def a_timeout_reports_the_scaling(case):
    if "Resource scaling timed out" in case.their_failure and case.stored:
        case.changed = True


@exception("k8s_taint")
def taints_have_a_diff(case):
    if case.failed or not case.task.diff:
        return
    case.result["diff"] = {}
    if case.changed:
        before, given = case.at_start(f"Node//{case.given('name')}")["spec"]["taints"], case.given("taints")
        after = [taint for taint in before if taint["key"] not in [one["key"] for one in given]]
        if case.given("state") != "absent":
            after = given if case.given("replace") else after + given
        case.result["diff"] = {"before": {"taints": before}, "after": {"taints": after}}


@exception("k8s_taint")
def a_node_has_the_fields_of_every_client_version(case):
    if node := case.result.get("result"):
        node["metadata"]["cluster_name"] = None
        node["spec"].update(pod_cidrs=None, pod_preemption_policy=None)
        node["status"]["node_info"]["running_in_user_namespace"] = None
