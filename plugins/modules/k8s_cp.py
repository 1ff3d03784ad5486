#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_cp
short_description: Copy files and directories to or from a container of a pod
description:
  - Streams a file or a directory in either direction, in constant memory.
  - Nothing is compared, so a copy always counts as a change. Check mode makes the checks and writes nothing.
  - Copying to a pod keeps symbolic links, and needs C(tar) in the container. Before Kubernetes 1.30, it also needs
    C(/bin/sh) and C(head).
  - Copying from a pod brings directories and regular files, without their modes and owners, and replaces local files
    only when everything has arrived. A link inside a directory arrives as a copy of its target if that is in the
    directory too, and is otherwise left out with a warning. A mounted ConfigMap or Secret arrives as its keys.
  - Copying a directory from a pod needs C(/bin/sh). Without C(tar) and C(find), it takes a request for each file,
    and follows every link.
author: kubernetes.core contributors (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
options:
  namespace:
    description: The namespace of the pod. Required unless O(use_context_namespace) is set.
    type: str
  pod:
    description: The name of the pod.
    type: str
    required: true
  container:
    description:
      - The container, which may be a running init container.
      - Required if the pod has several that have not finished, unless its annotation
        C(kubectl.kubernetes.io/default-container) names one.
    type: str
  state:
    description: The direction of the copy.
    type: str
    choices: [to_pod, from_pod]
    default: to_pod
  remote_path:
    description:
      - The path in the container. A relative one starts at the container's working directory.
      - A source that is copied to an existing directory lands inside it, in both directions. With a slash at the end
        of the source, its content does.
    type: path
    required: true
  local_path:
    description:
      - The path on the host that runs the task. Either this or O(content) is required.
      - With a local connection, a relative source is also looked for in C(files).
    type: path
  content:
    description: Text to write to the file O(remote_path), which gets the mode C(0600).
    type: str
  no_preserve:
    description: Whether files that are copied to the pod get the container's user and umask in place of their own.
    type: bool
    default: false
  copy_timeout:
    description: How many seconds a copy to the pod may take, unpacking included.
    type: int
    default: 300
"""

EXAMPLES = r"""
- name: Copy the content of a directory into a pod
  kubernetes.core.k8s_cp:
    namespace: shop
    pod: web-0
    local_path: site/
    remote_path: /var/www

- name: Write a file in one of several containers
  kubernetes.core.k8s_cp:
    namespace: shop
    pod: web-0
    container: proxy
    content: "maintenance on\n"
    remote_path: /run/proxy/mode

- name: Fetch a dump
  kubernetes.core.k8s_cp:
    namespace: shop
    pod: db-0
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
"""

import os
import time
from dataclasses import replace

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.errors import (
    ApiError,
    RequestError,
    explained,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.ref import PODS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.archive import Archive
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.containers import container_for_copy
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.download import download
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.exec import Container, NotRun
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.upload import (
    is_directory,
    split_destination,
    unpack,
)

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        "namespace": {"type": "str"},
        "pod": {"type": "str", "required": True},
        "container": {"type": "str"},
        "state": {"type": "str", "default": "to_pod", "choices": ["to_pod", "from_pod"]},
        "remote_path": {"type": "path", "required": True},
        "local_path": {"type": "path"},
        "content": {"type": "str"},
        "no_preserve": {"type": "bool", "default": False},
        "copy_timeout": {"type": "int", "default": 300},
    },
    mutually_exclusive=[("local_path", "content")],
    required_one_of=[("local_path", "content")],
    required_if=[("state", "from_pod", ["local_path"])],
)


def run(module: Module) -> Result:
    params = module.params
    _check_arguments(params)
    api = connect(module)
    pod = api.ref(PODS, api.namespace(params["namespace"]), params["pod"])
    with explained(f"Namespace={pod.namespace} Kind=Pod Name={pod.name}: Failed requested object", with_status=True):
        name = container_for_copy(api.read(pod), params["container"])
    # Each of a copy's commands reads, or writes what a second attempt would write again.
    container = Container(api, pod, name, repeatable=True)
    return _to_pod(module, container) if params["state"] == "to_pod" else _from_pod(module, container)


def _check_arguments(params: Result) -> None:
    # An unset variable often gives an empty text. As a path, that would mean the whole working directory.
    for name in ("pod", "remote_path", "local_path"):
        if params[name] == "":
            raise CoreException(f"{name} is empty")
    has_content = params["state"] == "to_pod" and params["content"] is not None
    if params["local_path"] is None and not has_content:
        raise CoreException("local_path or content must have a value")
    if params["state"] == "to_pod" and params["copy_timeout"] <= 0:
        raise CoreException(f"copy_timeout must be a positive number of seconds, not {params['copy_timeout']}")


def _from_pod(module: Module, container: Container) -> Result:
    remote, local = module.params["remote_path"], module.params["local_path"]
    try:
        with explained("Failed to copy file from Pod"):
            changed = download(container, remote, local, module.check_mode)
    except OSError as error:
        raise CoreException(f"Failed to copy object due to: {error}") from error
    return {"changed": changed, "result": f"{remote} successfully copied locally into {local}"}


def _to_pod(module: Module, container: Container) -> Result:
    params = module.params
    remote, local = params["remote_path"], params["local_path"]
    if local and not os.path.exists(local):
        raise CoreException(f"{local} does not exist in local filesystem")
    container = replace(container, deadline=time.monotonic() + params["copy_timeout"])
    unpacking = False
    try:
        directory, archive = _pack(local, params["content"], remote, is_directory(container, remote))
        if not module.check_mode:
            unpacking = True
            unpack(container, archive, directory, preserve=not params["no_preserve"])
    except (RequestError, OSError) as error:
        late = time.monotonic() >= container.deadline
        detail = f"timed out after {params['copy_timeout']}s" if late else error
        # tar may have written some of the files, unless the server refused to start it.
        changed = unpacking and not isinstance(error, (ApiError, NotRun))
        raise CoreException(f"Failed to copy local file/directory into Pod: {detail}", changed=changed) from error
    if local:
        return {"changed": True, "result": f"{local} successfully copied into remote Pod into {remote}"}
    return {"changed": True, "result": f"Content successfully copied into {remote} on remote Pod"}


def _pack(local: str | None, content: str, remote: str, into_directory: bool) -> tuple[str, Archive]:
    """Return the archive, and the container's directory in which to unpack it."""
    archive = Archive()
    directory, name = split_destination(remote)
    # Such as / or .., which are directories even where the container has no `test` to say so.
    into_directory = into_directory or not name
    if local is None:
        if into_directory:
            raise CoreException("When content is specified, remote path should not be an existing directory")
        archive.add_content(name, content.encode(errors="surrogateescape"))
        return directory, archive
    if into_directory:
        directory, name = remote, os.path.basename(local)
        if name in (".", ".."):
            name = ""
    archive.add_path(local, name)
    return directory, archive


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
