# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What this collection's own modules accept beside k8s_wait_options."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  wait_strict:
    description:
      - Whether O(wait) also waits for three things that a healthy cluster may never provide.
      - A custom object must have a status if its kind has a status subresource. A PersistentVolumeClaim must be bound,
        even if it waits for its first pod. A Service of the type C(LoadBalancer) must have an outside address.
    type: bool
    default: false
    version_added: 6.7.0
  wait_fields:
    description:
      - Fields to wait for, in place of the readiness rule of the kind. This option requires O(wait).
      - Every item must be true, and so must O(wait_condition). An item is true when every value at its path satisfies
        every comparison in the item. An item without a comparison is true when the field is set and not empty.
      - A missing field counts as 0 when it is compared with a number, because the server leaves out counts of 0. If
        the schema of the kind has no such field, the task fails instead.
      - A status or a condition whose C(observedGeneration) is older than the object's generation satisfies no item.
    type: list
    elements: dict
    version_added: 6.7.0
    suboptions: &field_test
      path:
        description:
          - The path of the field, as in C(kubectl wait --for=jsonpath). The braces and the leading dot are optional.
          - Examples are V(status.phase), V(status.containerStatuses[0].ready) and
            V(status.conditions[?(@.type=="Ready"\)].status).
        type: str
        required: true
      value:
        description: The field equals this value. Values are compared as text, so V(3) and V("3") are equal.
        type: raw
      one_of:
        description: The field equals one of these values.
        type: list
        elements: raw
        version_added: 6.8.0
      not_value:
        description: The field is set and differs from this value.
        type: raw
        version_added: 6.8.0
      min:
        description: The field is a number that is at least this large, or a list with at least this many items.
        type: float
        version_added: 6.8.0
      max:
        description: The field is a number that is at most this large, or a list with at most this many items.
        type: float
        version_added: 6.8.0
      regex:
        description: This Python regular expression is found in the field. Use C(^) and C($) to match the whole text.
        type: str
        version_added: 6.8.0
      equals_path:
        description: The field equals the field at this other path of the same object.
        type: str
        version_added: 6.8.0
  wait_fail_fields:
    description:
      - Fields that show that an object has failed, written like O(wait_fields). This option requires O(wait).
      - The task fails at once when any one item is true for any one value at its path.
      - A status or a condition whose C(observedGeneration) is older than the object's generation is ignored.
    type: list
    elements: dict
    version_added: 6.8.0
    suboptions: *field_test
"""
