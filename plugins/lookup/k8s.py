# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: k8s
short_description: Read Kubernetes objects on the controller
description:
  - Reads objects from the Kubernetes API on the controller. It returns the named object, or all objects that match the
    selectors.
  - If no object exists, the result is an empty list. A kind that the API server does not serve is an error, and so is
    an unknown keyword.
  - O(kind) is required unless O(src) or O(resource_definition) gives it.
  - C(lookup) returns a single match as a dictionary. Use C(query) to always get a list.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
options:
  cluster_info:
    description:
      - Returns information about the cluster instead of objects. V(version) returns the version of the API server, and
        V(api_groups) returns the names of its API groups.
    type: str
    choices: [version, api_groups]
  name:
    description: The name of the object. If there are selectors too, the object must match them.
  resource_name:
    description: Another name for O(name).
    type: str
  namespace:
    description: The namespace to read from. Without it, the lookup looks in all namespaces, for a name too.
  label_selector:
    description: A label selector, such as V(app=web,tier!=cache), or a list of selectors that must all match.
    type: raw
    aliases: [label_selectors]
  field_selector:
    description: A field selector, such as V(status.phase=Running), or a list of selectors that must all match.
    type: raw
    aliases: [field_selectors]
  src:
    description:
      - The path or URL of a manifest. The lookup reads the object that each of its documents names.
      - O(kind), O(api_version), O(name) and O(namespace) supply what a document leaves out.
    type: str
  resource_definition:
    description:
      - A manifest as a dictionary. Its kind, API version, name and namespace take precedence over the other options.
    type: dict
    aliases: [definition, inline]
seealso:
  - module: kubernetes.core.k8s_info
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Count the nodes
  ansible.builtin.debug:
    msg: "{{ query('kubernetes.core.k8s', kind='Node') | length }}"

- name: Read one ConfigMap
  ansible.builtin.set_fact:
    settings: "{{ lookup('kubernetes.core.k8s', kind='ConfigMap', namespace='shop', name='web').data }}"
"""

RETURN = r"""
_list:
  description: The objects that were found.
  type: list
  elements: dict
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils._cluster.auth.connection import Connection
from ..module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ..module_utils._cluster.client.api import Api
from ..module_utils._cluster.client.errors import explained
from ..module_utils._cluster.target import Target
from ..module_utils._cluster.waiting.find import check_target, read
from ..module_utils._objects.documents import Source
from ..module_utils._runtime.data import Object, dig, without_none
from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.masking.credentials import scrub
from ..module_utils._runtime.masking.results import redact_in_output, secret_values
from ..module_utils._runtime.module import Params, Spec
from ..plugin_utils._plain import as_plain_data
from ..plugin_utils._run_directory import run_directory, run_store

# For each keyword, its other spellings.
_ALIASES = {
    "cluster_info": (),
    "kind": (),
    "api_version": ("api", "version"),
    "name": ("resource_name",),
    "namespace": (),
    "label_selectors": ("label_selector",),
    "field_selectors": ("field_selector",),
    "src": (),
    "resource_definition": ("definition", "inline"),
}
_CLUSTER_INFO = ("version", "api_groups")


class KubernetesLookup:
    # Renders a variable whose value is a template. A caller without a templar gets the value as it is.
    render: Callable[[Any], Any] = staticmethod(lambda value: value)

    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        options = as_plain_data(kwargs)
        try:
            if any(terms or ()):
                raise CoreException("The k8s lookup takes only keywords, such as kind='Secret' and name='web'.")
            question = _Question.of(options)
            connection = Connection.of(options, store=run_store(variables or {}, self.render))
            return question.answer(Api.open(connection, run_directory, Display().warning))
        except CoreException as error:
            message = scrub(str(error), Spec(CONNECTION_OPTIONS).secrets(options))
        # Outside the handler, because Ansible would print the chain of unscrubbed causes.
        raise AnsibleLookupError(message)


class LookupModule(LookupBase):
    def run(self, terms: object, variables: object = None, **kwargs: Any) -> list[Any]:
        lookup = KubernetesLookup()
        lookup.render = self._templar.template
        return lookup.run(terms, variables, **kwargs)


@dataclass(frozen=True)
class _Question:
    cluster_info: str | None = None
    targets: tuple[Target, ...] = ()

    @classmethod
    def of(cls, params: Params) -> _Question:
        keywords = _keywords(without_none(dict(params)))
        if cluster_info := keywords.get("cluster_info"):
            if cluster_info not in _CLUSTER_INFO:
                raise CoreException(f"cluster_info must be one of {', '.join(_CLUSTER_INFO)}, not {cluster_info}.")
            return cls(cluster_info)
        definition = keywords.get("resource_definition")
        if definition and not isinstance(definition, dict):
            raise CoreException("resource_definition must be one manifest, as a dictionary.")
        documents = Source(src=keywords["src"]).load() if keywords.get("src") else [{}]
        targets = [Target.of({**keywords, **_identity(document), **_identity(definition)}) for document in documents]
        for target in targets:
            if not target.kind:
                raise CoreException("Error: no Kind specified. Give kind, or a definition that has one.")
            check_target(target)
        return cls(targets=tuple(targets))

    def answer(self, api: Api) -> list[Any]:
        with explained("Failed to describe the cluster"):
            if self.cluster_info == "version":
                return [{"kubernetes": api.discovery.server_version}]
            if self.cluster_info == "api_groups":
                return [
                    list(dict.fromkeys(served.name.rpartition("/")[0] for served in api.discovery.group_versions()))
                ]
        found = []
        for target in self.targets:
            resource = api.discovery.find(target.kind, target.api_version)
            with explained("Failed to retrieve requested object", target.search(api, resource)):
                found += read(api, target, resource)
        redact_in_output(set(secret_values(found)))
        return found


def _keywords(given: Object) -> Object:
    """Return the lookup's own keywords under their first spelling."""
    aliases = {name: option.get("aliases", ()) for name, option in CONNECTION_OPTIONS.items()} | _ALIASES
    if unknown := sorted(set(given).difference(aliases, *aliases.values())):
        raise CoreException(
            f"The k8s lookup has no keyword {', '.join(unknown)}. "
            f"Beside the connection options, it takes {', '.join(_ALIASES)}."
        )
    keywords = {}
    for name, others in _ALIASES.items():
        spellings = [spelling for spelling in (name, *others) if spelling in given]
        if any(given[spelling] != given[spellings[0]] for spelling in spellings):
            raise CoreException(f"{' and '.join(spellings)} are the same keyword. Leave out one of them.")
        if spellings:
            keywords[name] = given[spellings[0]]
    for name in ("label_selectors", "field_selectors"):
        if isinstance(keywords.get(name), str):
            keywords[name] = [keywords[name]]
        selectors = keywords.get(name, [])
        if not (isinstance(selectors, list) and all(isinstance(selector, str) for selector in selectors)):
            raise CoreException(f"{name} must be text, such as 'app=web', or a list of such texts.")
    return keywords


def _identity(document: object) -> Object:
    identity = {key: dig(document, "metadata", key) for key in ("name", "namespace")}
    return without_none({"kind": dig(document, "kind"), "api_version": dig(document, "apiVersion"), **identity})
