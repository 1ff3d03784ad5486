# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which object is meant. Matches NAME_ARG_SPEC."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  api_version:
    description:
      - The API version of the object, such as V(apps/v1).
      - With V(v1), the kind is looked up in the core API group first. If it is not there, it is looked up in the
        version C(v1) of the other groups, and exactly one of them must have it.
    type: str
    default: v1
    aliases: [api, version]
  kind:
    description:
      - The kind of the object. Its plural, singular or short name works too, as in V(Pod), V(pods), V(pod) or V(po).
    type: str
  name:
    description: The name of the object.
    type: str
  namespace:
    description: The namespace of the object. It is ignored for a cluster-scoped kind.
    type: str
"""
