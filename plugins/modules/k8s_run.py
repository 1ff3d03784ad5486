#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_run
short_description: Run a container once, and return its exit code and log
version_added: 6.8.0
description:
  - Runs an image, a Job definition or a CronJob's template as a Job, waits until it has ended, and returns its exit
    code and log. The module then deletes the Job, unless O(keep) is set.
  - With O(target_pod), it runs the image as an ephemeral container in an existing pod, as C(kubectl debug) does.
  - Like M(ansible.builtin.command), the task reports a change whenever it has started something, and fails if the exit
    code is not 0.
  - If the container cannot start, for example because its image or a Secret is missing, the task fails early and names
    the cause.
notes:
  - If the log cannot be read, the task fails. A Job that has ended is then kept until its TTL removes it.
  - The Job gets C(backoffLimit=0) unless it sets its own limit. Its pods always get C(restartPolicy=Never), because
    Kubernetes would otherwise delete the log of a Job that has failed.
  - If the playbook is interrupted, the Job runs on. Unless O(keep) is set, C(ttlSecondsAfterFinished) removes it ten
    minutes after it has ended. A Job's own TTL is kept, but is raised to at least 60 seconds.
  - Kubernetes can neither stop nor remove an ephemeral container. It stays in the pod's spec until the pod is deleted.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    support: partial
    details:
      - The API server validates the Job or the ephemeral container in a dry run, and nothing is started.
      - The task reports a change, with the exit code 0 and an empty log.
options:
  namespace:
    description:
      - The namespace in which to run.
      - It is required unless O(definition) names one or O(use_context_namespace) is set.
    type: str
  image:
    description: The image to run. Give exactly one of O(image), O(definition) and O(from_cronjob).
    type: str
  argv:
    description:
      - The program and its arguments, which replace the entrypoint and the arguments of O(image).
      - Each item is passed exactly as it is given. Kubernetes does not expand C($(NAME\)) in it.
    type: list
    elements: str
  env:
    description:
      - Environment variables for O(image), as a mapping of names to values. A decimal number must be in quotes.
      - Anyone who may read the Job or the pod can read them. To refer to a Secret, use O(definition).
    type: dict
  security_context:
    description: The C(securityContext) of the container that runs O(image), which a Pod Security Standard may require.
    type: dict
  service_account:
    description: The service account under which O(image) runs. It cannot be combined with O(target_pod).
    type: str
  definition:
    description: One Job, as a mapping or as YAML text. Its C(apiVersion), C(kind) and C(metadata) may be left out.
    type: raw
    aliases: [resource_definition]
  from_cronjob:
    description:
      - The name of a CronJob whose Job template to run now, as C(kubectl create job --from) does.
      - It runs even if the CronJob is suspended, and regardless of its C(concurrencyPolicy).
    type: str
  name:
    description:
      - The name of the Job, or of the ephemeral container. The task fails if that name is taken.
      - By default, the name in O(definition) is used, or else each run gets a new name.
    type: str
  container:
    description:
      - For a Job with several containers, the one whose log to return. The default is the container that the annotation
        C(kubectl.kubernetes.io/default-container) names, or else the first.
      - If that container has not failed but another has, the exit code and the log are those of the other.
    type: str
  keep:
    description: Whether to leave the Job and its pods in the cluster afterwards.
    type: bool
    default: false
  follow:
    description:
      - Whether to print the log as it is written, after those of the init containers. The result has it either way.
      - It is printed only if the task runs on the controller, without C(async) and C(no_log).
    type: bool
    default: false
    version_added: 6.9.0
  target_pod:
    description: The name of a pod in which to run O(image) as an ephemeral container. It shares the pod's network.
    type: str
  target_container:
    description:
      - A container of O(target_pod) whose processes the ephemeral container can see, as with C(kubectl debug --target).
    type: str
  timeout:
    description:
      - How many seconds the whole run may take. The task then fails, and returns the log so far. By default there is no
        limit.
      - The Job is then deleted, which stops its pods. It also gets an C(activeDeadlineSeconds) that is 30 seconds
        longer, which stops a Job that is kept or whose playbook was interrupted.
    type: float
  start_timeout:
    description:
      - How many seconds it may take until a container runs, including scheduling and pulling the image.
      - An error in pulling the image, a missing Secret or ConfigMap, and a pod that the API server refuses fail the
        task sooner, when they have lasted for 15 seconds at most.
    type: float
    default: 120
seealso:
  - module: kubernetes.core.k8s_exec
  - module: kubernetes.core.k8s_log
  - module: ansible.builtin.command
"""

EXAMPLES = r"""
- name: Check that the database accepts connections from inside the cluster
  kubernetes.core.k8s_run:
    namespace: shop
    image: postgres:17
    argv: [pg_isready, --host, db]
  changed_when: false

- name: Run a migration, for half an hour at most
  kubernetes.core.k8s_run:
    namespace: shop
    definition: "{{ lookup('ansible.builtin.template', 'migration.yml.j2') }}"
    timeout: 1800
  register: migration

- name: List the processes of a container that has no shell
  kubernetes.core.k8s_run:
    namespace: shop
    target_pod: web-0
    target_container: web
    image: busybox:1.37
    argv: [ps]
  register: processes
"""

RETURN = r"""
rc:
  description:
    - The exit code of RV(container).
    - It is V(255) if the run has failed without one, because it could not start, ran out of time or was deleted.
  returned: once the Job or the ephemeral container was created, and in check mode
  type: int
log:
  description:
    - The standard output and standard error of RV(container) together. Bytes that are not UTF-8 become U+FFFD.
    - The kubelet keeps only the end of a very long log, by default at most 10 MiB.
  returned: with RV(rc)
  type: str
log_lines:
  description: RV(log), split into lines.
  returned: with RV(rc)
  type: list
  elements: str
job:
  description: The name of the Job.
  returned: once a Job was created
  type: str
pod:
  description: The name of the pod. If the Job had several, it is the newest one that ended as the Job did.
  returned: if there was a pod
  type: str
container:
  description: The name of the container in RV(pod).
  returned: with RV(pod)
  type: str
"""


from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError, explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import PODS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._pods.run import debug, documents
from ansible_collections.kubernetes.core.plugins.module_utils._pods.run.job import JobRun, create_job
from ansible_collections.kubernetes.core.plugins.module_utils._pods.run.limits import Limits
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        "namespace": {"type": "str"},
        "image": {"type": "str"},
        "argv": {"type": "list", "elements": "str"},
        "env": {"type": "dict"},
        "security_context": {"type": "dict"},
        "service_account": {"type": "str"},
        "definition": {"type": "raw", "aliases": ["resource_definition"]},
        "from_cronjob": {"type": "str"},
        "name": {"type": "str"},
        "container": {"type": "str"},
        "keep": {"type": "bool", "default": False},
        "follow": {"type": "bool", "default": False},
        "target_pod": {"type": "str"},
        "target_container": {"type": "str"},
        "timeout": {"type": "float"},
        "start_timeout": {"type": "float", "default": 120},
    },
    mutually_exclusive=[
        ("image", "definition", "from_cronjob"),
        ("target_pod", "service_account"),
        ("target_pod", "container"),
    ],
    required_one_of=[("image", "definition", "from_cronjob")],
    required_by={
        **dict.fromkeys(("argv", "env", "security_context", "service_account", "target_pod"), "image"),
        "target_container": "target_pod",
    },
    unshown=("env",),
)


def run(module: Module) -> Result:
    wanted = documents.Run.of(module.params)
    api = Api.of(module)
    if wanted.target_pod and wanted.image:
        return _run_in_pod(api, wanted, wanted.image)
    return _run_as_job(api, wanted)


def _run_as_job(api: Api, wanted: documents.Run) -> Result:
    if wanted.from_cronjob:
        cronjob = _read_source(api, api.ref(documents.CRON_JOBS, api.namespace(wanted.namespace), wanted.from_cronjob))
        if cronjob is None:
            return _not_run()
        job = documents.job_of_cronjob(cronjob)
    elif wanted.image:
        job = documents.job_of_image(wanted.image, wanted.service_account)
    else:
        job = documents.job_of_definition(wanted)
    namespace = api.namespace(wanted.namespace or job["metadata"].get("namespace"))
    documents.check_container(job, wanted.container)
    job = documents.prepared(job, wanted.name, wanted.keep, wanted.timeout)
    ref = api.ref(documents.JOBS, namespace, job["metadata"]["name"])
    try:
        created = create_job(api, ref, job)
    except ApiError as error:
        if not (api.dry_run and error.lacks_namespace):
            raise
        api.warn(f"The server could not check the Job, because the namespace {namespace} does not exist yet.")
        return _not_run()
    if api.dry_run:
        return _not_run()
    limits = Limits(wanted.timeout, wanted.start_timeout)
    return JobRun(api, ref, created, wanted.container).finish(limits, wanted.keep, wanted.follow)


def _run_in_pod(api: Api, wanted: documents.Run, container: Object) -> Result:
    name = wanted.name or documents.generated_name("debugger")
    ref = api.ref(PODS, api.namespace(wanted.namespace), wanted.target_pod)
    pod = _read_source(api, ref)
    if pod is None:
        return _not_run()
    debug.add_container(api, ref, pod, {"name": name, **container})
    if api.dry_run:
        return _not_run()
    return debug.finish(api, ref, pod, name, Limits(wanted.timeout, wanted.start_timeout), wanted.follow)


def _read_source(api: Api, ref: Ref) -> Object | None:
    """Return None only in check mode, where an earlier task may have had to create the object."""
    with explained("Failed to retrieve requested object", ref):
        live = api.get(ref)
    if live is None:
        if not api.dry_run:
            raise CoreException(f"{ref} not found")
        api.warn(f"{ref} not found. Outside check mode the task fails, unless an earlier task creates it.")
    return live


def _not_run() -> Result:
    return {"changed": True, "rc": 0, "log": "", "log_lines": [], "msg": "Nothing was run, because of check mode."}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
