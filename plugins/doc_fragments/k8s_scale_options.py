# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The options of k8s_scale."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  replicas:
    description: The number of replicas, or a Job's parallelism.
    type: int
    required: true
  current_replicas:
    description: Scale only an object that has this number now. Another is left alone, with a warning.
    type: int
  resource_version:
    description: Scale only an object that has this resource version. Another is left alone, with a warning.
    type: str
  wait:
    description: Whether to wait until the replicas are ready.
    type: bool
    default: true
  wait_timeout:
    description: The seconds to wait for each object.
    type: int
    default: 20
  wait_sleep:
    description: The seconds between two looks, where the server does not allow a watch.
    type: int
    default: 5
"""
