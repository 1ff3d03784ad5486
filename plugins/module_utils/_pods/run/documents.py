"""What a k8s_run task sends: a Job, or an ephemeral container."""

from __future__ import annotations

import math
import secrets
from dataclasses import dataclass, fields

from ..._cluster.client.discovery import Resource
from ..._objects.documents import Defaults, Source
from ..._objects.scalars import scalar_text
from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException
from ..._runtime.module import Params

JOBS = Resource("batch/v1", "Job", "jobs", True)
CRON_JOBS = Resource("batch/v1", "CronJob", "cronjobs", True)
# Its value differs in each run, and tells our own Job from another of the same name.
RUN_ANNOTATION = "kubernetes.core/run"

_NEVER_EMPTY = (
    "image",
    "argv",
    "service_account",
    "definition",
    "from_cronjob",
    "name",
    "target_pod",
    "target_container",
)
_TTL_SECONDS = 600
# The Job's pods go with it, so it has to stay until their log has been read.
_SHORTEST_TTL_SECONDS = 60
# The cluster's deadline comes after the task's, because it deletes the pods with their log.
_DEADLINE_MARGIN_SECONDS = 30
# A Job's name becomes a label's value, and an Indexed Job adds to it for its pods' host names.
_LONGEST_PREFIX = 50


def generated_name(prefix: str) -> str:
    """The name is made here and not by the server, so that a request whose answer is lost can be sent again."""
    return f"{prefix[:_LONGEST_PREFIX].rstrip('-.')}-{secrets.token_hex(4)}"


@dataclass(frozen=True)
class Run:
    """What the task runs: an image, a Job's definition, or a CronJob's template."""

    namespace: str | None
    name: str | None
    # The container for an image, without its name.
    image: Object | None
    service_account: str | None
    definition: object
    from_cronjob: str | None
    container: str | None
    keep: bool
    follow: bool
    target_pod: str | None
    timeout: float | None
    start_timeout: float

    @classmethod
    def of(cls, params: Params) -> Run:
        for option in _NEVER_EMPTY:
            if params[option] is not None and not params[option]:
                raise CoreException(f"{option} is empty")
        if not (params["image"] or params["definition"] or params["from_cronjob"]):
            raise CoreException("image, definition or from_cronjob must have a value")
        for option in ("timeout", "start_timeout"):
            if params[option] is not None and not 0 < params[option] < math.inf:
                raise CoreException(f"{option} must be a positive number of seconds, not {params[option]:g}")
        container = {
            "image": params["image"],
            "command": [_literal(word) for word in params["argv"] or ()] or None,
            "env": [_variable(name, value) for name, value in (params["env"] or {}).items()] or None,
            "securityContext": params["security_context"],
            "targetContainerName": params["target_container"],
        }
        as_given = {field.name: params[field.name] for field in fields(cls) if field.name != "image"}
        return cls(image=without_none(container) if params["image"] else None, **as_given)


def job_of_image(container: Object, service_account: str | None) -> Object:
    pod = without_none({"containers": [{"name": "run", **container}], "serviceAccountName": service_account})
    return {"metadata": {"generateName": "run"}, "spec": {"template": {"spec": pod}}}


def job_of_definition(run: Run) -> Object:
    documents = Source(inline=run.definition, defaults=Defaults(kind="Job", api_version="batch/v1")).load()
    if len(documents) != 1:
        raise CoreException(f"definition must hold exactly one Job, not {len(documents)} documents")
    job = documents[0]
    if (job["apiVersion"], job["kind"]) != ("batch/v1", "Job"):
        raise CoreException(f"definition must be a batch/v1 Job, not a {job['apiVersion']} {job['kind']}")
    if not dig(job, "spec", "template", "spec", "containers"):
        raise CoreException("definition has no spec.template.spec.containers")
    if job["spec"].get("suspend"):
        raise CoreException("definition has spec.suspend, so the Job would never start")
    for field in ("ttlSecondsAfterFinished", "activeDeadlineSeconds"):
        if not isinstance(job["spec"].get(field) or 0, int):
            raise CoreException(f"definition: spec.{field} must be a whole number")
    for option, given in (("name", run.name), ("namespace", run.namespace)):
        own = job["metadata"].get(option)
        if own and given and own != given:
            raise CoreException(f"{option} is {given}, but definition has the {option} {own}")
    return job


def job_of_cronjob(cronjob: Object) -> Object:
    """As `kubectl create job --from`, except that the CronJob only owns the Job.

    As its controller, a CronJob with a history limit of 0 would delete the Job before its log is read.
    """
    template, name = cronjob["spec"]["jobTemplate"], cronjob["metadata"]["name"]
    metadata = {
        "generateName": f"{name}-manual",
        "labels": dig(template, "metadata", "labels") or {},
        "annotations": {
            "cronjob.kubernetes.io/instantiate": "manual",
            **(dig(template, "metadata", "annotations") or {}),
        },
        "ownerReferences": [
            {"apiVersion": "batch/v1", "kind": "CronJob", "name": name, "uid": cronjob["metadata"]["uid"]}
        ],
    }
    return {"metadata": metadata, "spec": template["spec"]}


def check_container(job: Object, name: str | None) -> None:
    pod = job["spec"]["template"]["spec"]
    known = [dig(container, "name") for container in (*pod["containers"], *(pod.get("initContainers") or []))]
    if name and name not in known:
        raise CoreException(f"container is {name}, but the Job has only {', '.join(map(str, known))}")


def prepared(job: Object, name: str | None, keep: bool, timeout: float | None) -> Object:
    """Return the Job with a name, and with the settings that let it run once, keep its log and clean up."""
    metadata = dict(job["metadata"])
    prefix = str(metadata.pop("generateName", None) or "run")
    metadata["name"] = name or metadata.get("name") or generated_name(prefix)
    metadata["annotations"] = {**(metadata.get("annotations") or {}), RUN_ANNOTATION: secrets.token_hex(8)}
    spec = without_none(job["spec"])
    if "backoffLimitPerIndex" not in spec:
        spec.setdefault("backoffLimit", 0)
    # With OnFailure, the controller deletes the pod, and so the log, of a Job that has failed.
    spec["template"] = {**spec["template"], "spec": {**spec["template"]["spec"], "restartPolicy": "Never"}}
    if "ttlSecondsAfterFinished" in spec:
        spec["ttlSecondsAfterFinished"] = max(spec["ttlSecondsAfterFinished"], _SHORTEST_TTL_SECONDS)
    elif not keep:
        spec["ttlSecondsAfterFinished"] = _TTL_SECONDS
    if timeout:
        deadline = math.ceil(timeout) + _DEADLINE_MARGIN_SECONDS
        spec["activeDeadlineSeconds"] = min(deadline, spec.get("activeDeadlineSeconds", deadline))
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def _variable(name: object, value: object) -> Object:
    return {"name": str(name), "value": _literal(scalar_text(f"env: the value of {name}", value))}


def _literal(text: str) -> str:
    """The kubelet expands `$(NAME)` in a command or a variable, and reads `$$` as `$`."""
    return text.replace("$", "$$")
