# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether an object should exist. Matches COMMON_ARG_SPEC."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  state:
    description: V(present) creates the object or updates it, and V(absent) deletes it.
    type: str
    default: present
    choices: [absent, present]
  force:
    description: Whether an existing object is replaced by the definition, rather than patched with it.
    type: bool
    default: false
"""
