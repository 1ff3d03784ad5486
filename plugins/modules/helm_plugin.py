#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_plugin
short_description: Install, update or remove a Helm plugin
description: Installs, updates or uninstalls a helm plugin on the host that runs the task.
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.attributes.helm_group
attributes:
  check_mode:
    support: partial
    details:
      - A plugin that comes from an archive cannot be identified without installing it, so the task reports a change for
        it.
options:
  state:
    description:
      - V(present) installs the plugin from O(plugin_path), and V(absent) uninstalls the plugin O(plugin_name).
      - V(latest) runs C(helm plugin update) for O(plugin_name). It is always changed, and fails if there is none.
    type: str
    default: present
    choices: [absent, present, latest]
  plugin_name:
    description: The name of an installed plugin. It is required when O(state) is V(absent) or V(latest).
    type: str
  plugin_path:
    description: The plugin's directory, archive or repository URL. It is required when O(state=present).
    type: str
  plugin_version:
    description:
      - The version to install. By default, helm installs the newest version.
      - If you give an exact version, and another version was installed from a directory or a repository, that version
        is replaced. It is put back if the installation fails.
    type: str
  verify:
    description: Whether Helm 4 verifies the plugin's signature. Helm 3 never does.
    type: bool
    default: true
  keyring:
    description:
      - The path of the keyring with the public keys that verify the signature. The task fails with O(state=latest), and
        with a helm older than 4.0.0, because helm does not verify the plugin then.
    type: path
seealso:
  - module: kubernetes.core.helm_plugin_info
  - module: kubernetes.core.helm
"""

EXAMPLES = r"""
- name: Install a plugin in a fixed version
  kubernetes.core.helm_plugin:
    plugin_path: https://git.example.com/tools/helm-audit
    plugin_version: 1.4.0
"""

RETURN = r"""
msg:
  description: A message that says what the task did.
  returned: always
  type: str
  sample: Plugin installed successfully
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

import re
from dataclasses import dataclass, replace

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import FAILURE, Call, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import (
    PlainOptions,
    Word,
    expand,
    joined,
    operands_first,
    refuse_empty,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.connection import connected_spec
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.plugins import (
    Plugin,
    find_installed,
    is_named_after,
    list_plugins,
    read_plugin,
    set_aside,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.versions import same_version
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, execute

SPEC = connected_spec(
    {
        "state": {"type": "str", "default": "present", "choices": ["absent", "present", "latest"]},
        "plugin_name": {"type": "str"},
        "plugin_path": {"type": "str"},
        "plugin_version": {"type": "str"},
        "verify": {"type": "bool", "default": True},
        "keyring": {"type": "path"},
    },
    mutually_exclusive=[("plugin_name", "plugin_path")],
    required_if=[
        ("state", "present", ["plugin_path"]),
        ("state", "absent", ["plugin_name"]),
        ("state", "latest", ["plugin_name"]),
    ],
)

_INSTALLED = "Plugin installed successfully"
_EXISTS = "Plugin already exists"
_EXACT_VERSION = re.compile(r"v?\d+\.\d+\.\d+([-+]\S+)?")


@dataclass(frozen=True)
class PluginOptions(PlainOptions):
    binary_path: str | None
    state: str
    plugin_name: str | None
    plugin_path: str | None
    plugin_version: str | None
    verify: bool
    keyring: str | None


def run(module: Module) -> Result:
    options = PluginOptions.of(module.params)
    helm = Helm(options.binary_path)
    if options.state == "present":
        return _install(module, helm, options)
    if options.keyring and options.state == "latest":
        raise CoreException("Helm cannot verify an update with keyring. Use state=present with plugin_version instead.")
    if options.keyring:
        module.warn("The 'keyring' option is only supported with state=present (the 'helm plugin install' subcommand).")
    rows, listing = list_plugins(helm)
    if not options.plugin_name or all(row["name"] != options.plugin_name for row in rows):
        if options.state == "latest":
            raise CoreException("Plugin not found", **listing.fields_with_rc)
        return _result(False, "Plugin not found or is already uninstalled", listing)
    verb, done = ("update", "updated") if options.state == "latest" else ("uninstall", "uninstalled")
    words = ["plugin", verb, *operands_first([], options.plugin_name)]
    call = helm.planned(*words) if module.check_mode else helm.attempt(*words)
    if call.rc:
        raise CoreException(f"Failed to get Helm plugin {verb}", **call.fields_with_rc)
    return _result(True, f"Plugin {done} successfully", call)


def _install(module: Module, helm: Helm, options: PluginOptions) -> Result:
    source = expand(options.plugin_path or "")
    refuse_empty("plugin_path", source)
    words = _install_command(module, helm, options, source)
    installed = find_installed(helm, source)
    if installed and _is_outdated(installed, source, options.plugin_version):
        if module.check_mode:
            return _result(True, _INSTALLED, helm.planned(*words))
        with set_aside(installed):
            call = helm.attempt(*words)
            if call.rc:
                raise CoreException(FAILURE, **call.fields_with_rc)
        # The manifest at a tag need not state the tag's version.
        changed = find_installed(helm, source) != installed
        return _result(changed, _INSTALLED if changed else _EXISTS, call)
    # Helm 3 would install a second copy from a directory of another name, and then refuse to load either.
    if installed and (module.check_mode or not is_named_after(installed, source)):
        return _result(False, _EXISTS, replace(helm.planned(*words), rc=1))

    call = helm.planned(*words) if module.check_mode else helm.attempt(*words)
    if not call.rc:
        return _result(True, _INSTALLED, call)
    if "plugin already exists" in call.stderr:
        return _result(False, _EXISTS, call)
    helm.require_supported()
    raise CoreException(FAILURE, **call.fields_with_rc)


def _install_command(module: Module, helm: Helm, options: PluginOptions, source: str) -> list[Word]:
    if options.keyring and (message := helm.too_old_for("keyring parameter")):
        raise CoreException(f"{message}. This helm cannot verify a plugin; leave out keyring to install it unverified.")
    flags = joined("--version", options.plugin_version)
    if not options.verify:
        if warning := helm.too_old_for("verify parameter"):
            module.warn(warning)
        else:
            flags.append("--verify=false")
    flags += joined("--keyring", options.keyring)
    return ["plugin", "install", *operands_first(flags, source)]


def _is_outdated(installed: Plugin, source: str, version: str | None) -> bool:
    if not version or not _EXACT_VERSION.fullmatch(version) or same_version(installed.version, version):
        return False
    # From a directory, helm installs what is there whatever version is asked for.
    offered = read_plugin(source)
    return offered is None or same_version(offered.version, version)


def _result(changed: bool, message: str, call: Call) -> Result:
    # Without `failed`, Ansible would take helm's exit status for the task's.
    return {"changed": changed, "failed": False, "msg": message, **call.fields_with_rc}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
