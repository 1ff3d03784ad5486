#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_cp
short_description: Copy files and directories to or from a container of a pod
description:
  - Copies a file or a directory into or out of a running container, as C(kubectl cp) does. The data is streamed, so
    memory use does not grow with the size of the files.
  - You can name the pod, or let the module choose one from a workload, a Service or a label selector.
  - The task reports a change only if the content differs, or for a copy to a pod, the mode or the owner.
notes:
  - A copy to a pod keeps symbolic links, and needs C(tar) in the container. Before Kubernetes 1.30, it also needs
    C(/bin/sh) and C(head).
  - To find that it has the files already, the container needs C(/bin/sh), C(stat), C(sha256sum) and C(readlink).
    Without them, every copy to it is sent, and reports a change.
  - A copy from a pod transfers directories and regular files, without their modes and owners. Local files are replaced
    only after everything has arrived.
  - In a directory that is copied from a pod, a symbolic link becomes a copy of its target if the target is in that
    directory too. Other links are left out with a warning. A mounted ConfigMap or Secret becomes one file for each key.
  - Copying a directory from a pod needs C(/bin/sh) in the container. If the container lacks C(tar) or C(find), the
    module makes one request for each file, and follows every link.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_pod_options
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    details:
      - The module compares the source with the destination, and writes nothing.
      - If there is no pod to choose yet for O(name) or O(label_selectors), the task only warns.
options:
  container:
    description:
      - The container to copy to or from. It may be an init container that is running.
      - The default is the container that the pod's annotation C(kubectl.kubernetes.io/default-container) names.
      - Without that annotation, O(name) and O(label_selectors) use the first container, as kubectl does. With O(pod),
        this option is then required if the pod has several containers, counting unfinished init containers.
    type: str
  state:
    description: The direction of the copy.
    type: str
    choices: [to_pod, from_pod]
    default: to_pod
  remote_path:
    description:
      - The path in the container. A relative path starts at the container's working directory.
      - In both directions, a source that is copied to an existing directory is placed inside it. If the source ends
        with a slash, its content is placed there instead.
    type: path
    required: true
  local_path:
    description:
      - The path on the host that runs the task. Either this option or O(content) is required.
      - With a local connection, a relative source is also looked for in C(files).
    type: path
  content:
    description: Text to write to the file O(remote_path), which gets the mode C(0600).
    type: str
  no_preserve:
    description:
      - Whether files that are copied to the pod belong to the container's user and follow its umask. By default, they
        keep their local owner and mode.
    type: bool
    default: false
  copy_timeout:
    description: How many seconds a copy to the pod may take, including the time to unpack it.
    type: int
    default: 300
seealso:
  - module: kubernetes.core.k8s_exec
  - module: kubernetes.core.k8s_config
"""

EXAMPLES = r"""
- name: Copy the content of a directory into a pod
  kubernetes.core.k8s_cp:
    namespace: shop
    pod: web-0
    local_path: site/
    remote_path: /var/www

- name: Fetch a file from a pod of a StatefulSet
  kubernetes.core.k8s_cp:
    namespace: shop
    kind: StatefulSet
    name: db
    state: from_pod
    remote_path: /tmp/shop.dump
    local_path: backups/shop.dump
"""

RETURN = r"""
result:
  description: A sentence that says what was copied where.
  returned: success
  type: str
  sample: site/ successfully copied into remote Pod into /var/www
unreadable:
  description: The paths below O(remote_path) that were not copied, because the container's user may not read them.
  returned: if there are any
  type: list
  elements: str
  version_added: 6.9.0
pod:
  description: The name of the pod that the module chose.
  returned: with O(name) or O(label_selectors)
  type: str
  version_added: 6.8.0
container:
  description: The name of the container in RV(pod).
  returned: with RV(pod)
  type: str
  version_added: 6.8.0
"""


from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import PODS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._pods.choice import TARGET_OPTIONS, NoPod, PodChoice
from ansible_collections.kubernetes.core.plugins.module_utils._pods.containers import (
    check_started,
    choose_container,
    refuse_to_guess,
)
from ansible_collections.kubernetes.core.plugins.module_utils._pods.copy.download import Download
from ansible_collections.kubernetes.core.plugins.module_utils._pods.copy.upload import Upload
from ansible_collections.kubernetes.core.plugins.module_utils._pods.exec.process import Container
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import (
    Module,
    Params,
    Result,
    Spec,
    execute,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.progress import ongoing

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **TARGET_OPTIONS,
        "pod": {"type": "str"},
        "container": {"type": "str"},
        "state": {"type": "str", "default": "to_pod", "choices": ["to_pod", "from_pod"]},
        "remote_path": {"type": "path", "required": True},
        "local_path": {"type": "path"},
        "content": {"type": "str"},
        "no_preserve": {"type": "bool", "default": False},
        "copy_timeout": {"type": "int", "default": 300},
    },
    mutually_exclusive=[("local_path", "content"), ("pod", "name", "label_selectors"), ("pod", "kind")],
    required_one_of=[("local_path", "content")],
    required_if=[("state", "from_pod", ["local_path"])],
    unshown=("content",),
)


def run(module: Module) -> Result:
    choice, transfer = PodChoice.of(module.params), _transfer(module.params)
    named = module.params["container"]
    api = Api.of(module)
    if choice.is_named:
        ref = choice.locate(api)
        with explained(
            f"Namespace={ref.namespace} Kind=Pod Name={ref.name}: Failed requested object", with_status=True
        ):
            pod = api.read(ref)
        if not named:
            refuse_to_guess(pod)
        return _copy(api, transfer, pod, choose_container(pod, named))
    try:
        pod = choice.members(api).choose_pod(api)
    except NoPod as error:
        error.excuse_in_check_mode(api)
        return {"changed": True, "result": "Nothing was copied, because of check mode."}
    chosen = {"pod": pod["metadata"]["name"], "container": choose_container(pod, named)}
    try:
        return {**chosen, **_copy(api, transfer, pod, chosen["container"])}
    except CoreException as error:
        error.fields.update(chosen)
        raise


def _copy(api: Api, transfer: Upload | Download, pod: Object, container: str) -> Result:
    check_started(pod, container)
    # Each of a copy's commands reads, or writes what a second attempt would write again.
    remote = Container(api, Ref(PODS).of(pod), container, repeatable=True)
    with ongoing(f"Copying {transfer.remote} of {remote.pod}", lambda: f"{remote.traffic.size / 1e6:.1f} MB so far"):
        return transfer.run(remote)


def _transfer(params: Params) -> Upload | Download:
    # An unset variable often gives an empty text. As a path, that would mean the whole working directory.
    for name in ("remote_path", "local_path"):
        if params[name] == "":
            raise CoreException(f"{name} is empty")
    to_pod = params["state"] == "to_pod"
    if params["local_path"] is None and (params["content"] is None or not to_pod):
        raise CoreException("local_path or content must have a value")
    return Upload.of(params) if to_pod else Download(params["remote_path"], params["local_path"])


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
