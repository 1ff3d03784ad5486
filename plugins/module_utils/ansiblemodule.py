"""Public: Ansible's own module class."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

__all__ = ["AnsibleModule"]
