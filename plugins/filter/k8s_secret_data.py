# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: k8s_secret_data
short_description: Decode the values of a Secret
version_added: 6.8.0
description:
  - Returns the values of a Secret as text, decoded from base64. Ansible does not mask them, so set C(no_log) on a task
    that could show them.
  - A value that is not UTF-8 text causes an error. Use O(key) to read the other values of such a Secret.
positional: key
options:
  _input:
    description:
      - One Secret, as M(kubernetes.core.k8s_info), M(kubernetes.core.k8s) or the lookup P(kubernetes.core.k8s#lookup)
        returns it. In a definition, C(stringData) takes precedence over C(data), as it does on the server.
    type: dict
    required: true
  key:
    description: The key of the one value to return. It is an error if the Secret does not have this key.
    type: str
seealso:
  - module: kubernetes.core.k8s_config
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Read the login of the database
  ansible.builtin.set_fact:
    login: "{{ secret | kubernetes.core.k8s_secret_data }}"
    password: "{{ secret | kubernetes.core.k8s_secret_data('password') }}"
  vars:
    secret: "{{ query('kubernetes.core.k8s', kind='Secret', namespace='shop', resource_name='db') | first }}"
  no_log: true
"""

RETURN = r"""
_value:
  description: A mapping from each key to its text. With O(key), it is the text of that key.
  type: raw
"""

import base64
from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError
from jinja2 import Undefined

from ..module_utils._runtime.masking.secret_objects import is_secret
from ..plugin_utils._plain import as_plain_data


def k8s_secret_data(secret: Any, key: str | None = None) -> Any:
    # Ansible then reports the variable that is undefined, or applies a default.
    if isinstance(secret, Undefined):
        return secret
    secret = as_plain_data(secret)
    if not is_secret(secret):
        raise AnsibleFilterError(f"k8s_secret_data takes one Secret, not {_description(secret)}")
    encoded, plain = secret.get("data") or {}, secret.get("stringData") or {}
    names = list({**encoded, **plain})

    def text(name: str) -> Any:
        return plain[name] if name in plain else _decoded(name, encoded[name])

    if key is None:
        return {name: text(name) for name in names}
    if key not in names:
        raise AnsibleFilterError(f"k8s_secret_data: the Secret has no key {key}. It has {', '.join(names) or 'none'}.")
    return text(key)


def _decoded(name: str, value: Any) -> str:
    """The errors of the decoders quote the value, so they are not passed on."""
    try:
        # The server ignores line breaks too.
        data = base64.b64decode("".join(str(value or "").splitlines()), validate=True)
    except ValueError:
        problem = "is not valid base64"
    else:
        try:
            return data.decode()
        except UnicodeDecodeError:
            problem = "is not UTF-8 text. To read another value, give its key as the argument"
    raise AnsibleFilterError(f"k8s_secret_data: the value of {name} {problem}.")


def _description(value: object) -> str:
    if isinstance(value, list):
        return f"a list of {len(value)} items. Choose one, for example with the filter first"
    if not isinstance(value, Mapping):
        return f"a value of type {type(value).__name__}"
    if "resources" in value:
        return "the whole result of k8s_info. Pass an item of its resources"
    return f"a {value['kind']}" if value.get("kind") else "a mapping without a kind"


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"k8s_secret_data": k8s_secret_data}
