#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_plugin_info
short_description: List Helm's plugins
description: Returns the helm plugins that are installed on the host that runs the task.
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.attributes.helm_group
options:
  plugin_name:
    description: The name of the one plugin to return. By default, all plugins are returned.
    type: str
seealso:
  - module: kubernetes.core.helm_plugin
"""

EXAMPLES = r"""
- name: Look for the diff plugin
  kubernetes.core.helm_plugin_info:
    plugin_name: diff
  register: found
"""

RETURN = r"""
plugin_list:
  description:
    - The rows of C(helm plugin list). Each has the keys C(name) and C(version).
    - Helm 3 adds C(description). Helm 4 adds C(type), C(apiversion), C(provenance) and C(source).
  returned: success
  type: list
  elements: dict
command:
  description: The helm command line, with any password masked.
  returned: always
  type: str
stdout:
  description: What helm printed on standard output.
  returned: always
  type: str
stderr:
  description: What helm printed on standard error.
  returned: always
  type: str
rc:
  description: The exit status of helm.
  returned: always
  type: int
"""

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.connection import connected_spec
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.plugins import list_plugins
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, execute

SPEC = connected_spec({"plugin_name": {"type": "str"}})


def run(module: Module) -> Result:
    rows, call = list_plugins(Helm(module.params["binary_path"]))
    name = module.params["plugin_name"]
    wanted = [row for row in rows if name is None or row["name"] == name]
    return {"changed": False, "plugin_list": wanted, **call.fields_with_rc}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
