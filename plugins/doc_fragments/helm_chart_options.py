# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Where a chart comes from, and the values that it is given."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  chart_repo_url:
    description: The URL of the repository that holds C(chart_ref), which is then a bare chart name.
    type: str
  chart_version:
    description: The chart's version, or a range such as V(^1.2). By default the newest stable one.
    type: str
  update_repo_cache:
    description:
      - Run C(helm repo update) first, in check mode too. It never counts as a change.
      - It fails if no repository is configured.
    type: bool
    default: false
  plain_http:
    description: Reach an OCI registry without TLS. Needs helm 3.13.0.
    type: bool
    default: false
  values_files:
    description: Paths or URLs of values files. A later one overrides an earlier one.
    type: list
    elements: str
    default: []
  release_values:
    description: Values for the chart. They override O(values_files), and keep their types.
    type: dict
    default: {}
    aliases: [values]
  set_values:
    description:
      - Values in the syntax of helm's C(--set) flags. They override O(release_values).
      - They are visible in helm's arguments and in the returned C(command), so keep secrets out of them.
    type: list
    elements: dict
    suboptions:
      value:
        description: An assignment such as V(image.tag=v2). Environment variables in it are expanded.
        type: str
        required: true
      value_type:
        description:
          - Selects the flag, C(--set) for V(raw) and C(--set-TYPE) for the others. V(json) needs helm 3.10.0.
          - A V(raw) item with balanced quotes or a doubled backslash is first unquoted as a shell would.
        type: str
        default: raw
        choices: [raw, string, json, file, literal]
"""
