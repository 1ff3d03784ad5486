#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_port_forward
short_description: Forward a local port to a Service, a workload or a pod
version_added: 6.9.0
description:
  - Opens a port on C(127.0.0.1) that leads to a pod, as C(kubectl port-forward) does, so that later tasks can reach a
    database or any other server that is not exposed.
  - The task returns when the pod has accepted a connection. A background process then serves the port, for any number
    of connections at once. Each new connection goes to a pod that is ready at that time.
  - The forward ends with O(state=absent), or after O(lifetime). On the controller, it also ends with the run.
notes:
  - Every user of the host can connect to the port.
  - The pod is not told when a client has finished sending. The connection then ends after two seconds of silence.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_pod_options.port
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    details: No port is opened. If later tasks need it in check mode, set the task's C(check_mode) to V(false).
options:
  state:
    description:
      - V(present) opens the port. If O(local_port) already has the same forward, nothing changes.
      - V(absent) ends the forward on O(local_port), if this module has opened it for the same user.
    type: str
    default: present
    choices: [present, absent]
  local_port:
    description: The local port. By default, and with V(0), a free one is opened. O(state=absent) requires it.
    type: int
  timeout:
    description:
      - How many seconds the task waits for a ready pod that accepts a connection.
      - A later connection waits as long for a ready pod.
    type: float
    default: 30
  lifetime:
    description: After how many seconds the forward ends, with all of its connections.
    type: float
    default: 3600
seealso:
  - module: kubernetes.core.k8s_uri
  - module: kubernetes.core.k8s_exec
"""

EXAMPLES = r"""
- name: Reach the database
  kubernetes.core.k8s_port_forward:
    kind: Service
    name: db
    namespace: shop
    port: 5432
  register: db

- name: Create the shop's database
  ansible.builtin.command: createdb --host 127.0.0.1 --port {{ db.local_port }} shop

- name: Close the port
  kubernetes.core.k8s_port_forward:
    state: absent
    local_port: "{{ db.local_port }}"
"""

RETURN = r"""
local_port:
  description: The port on C(127.0.0.1). It is V(0) if check mode has not chosen one.
  returned: success
  type: int
pod:
  description: The pod that has accepted the first connection.
  returned: when a port was opened
  type: str
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._pods.choice import TARGET_OPTIONS, NoPod
from ansible_collections.kubernetes.core.plugins.module_utils._pods.forward import Control, Forward, start_forward
from ansible_collections.kubernetes.core.plugins.module_utils._pods.ports import HIGHEST_PORT
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **TARGET_OPTIONS,
        "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
        "port": {"type": "str"},
        "local_port": {"type": "int"},
        "timeout": {"type": "float", "default": 30},
        "lifetime": {"type": "float", "default": 3600},
    },
    mutually_exclusive=[("name", "label_selectors")],
    required_if=[("state", "absent", ["local_port"])],
)


def run(module: Module) -> Result:
    local_port = module.params["local_port"] or 0
    if not 0 <= local_port <= HIGHEST_PORT:
        raise CoreException(f"local_port must be a number from 0 to {HIGHEST_PORT}, not {local_port}")
    if module.params["state"] == "absent":
        return {"changed": bool(Control(local_port).ask(stop=not module.check_mode)), "local_port": local_port}
    forward, api = Forward.of(module.params), Api.of(module)
    if existing := Control(local_port).ask():
        if existing != forward.description(api):
            raise CoreException(
                f"local_port {local_port} has another forward, to {existing['target']}. End it with state: absent."
            )
        return {"changed": False, "local_port": local_port}
    if not module.check_mode:
        return start_forward(api, forward, module)
    try:
        forward.endpoint(api)
    except NoPod as error:
        error.excuse_in_check_mode(api)
    return {"changed": True, "local_port": local_port}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
