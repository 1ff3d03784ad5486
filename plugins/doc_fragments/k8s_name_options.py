# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which object is meant. Matches NAME_ARG_SPEC."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  api_version:
    description:
      - The API version, such as V(apps/v1). V(v1) means the core group, or else the one other group with that kind.
    type: str
    default: v1
    aliases: [api, version]
  kind:
    description: The kind, or its plural, singular or short name, such as V(Pod), V(pods), V(pod) or V(po).
    type: str
  name:
    description: The name of the object.
    type: str
  namespace:
    description: The namespace. It does not count for a cluster-scoped kind.
    type: str
"""
