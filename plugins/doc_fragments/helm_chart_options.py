# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Where a chart comes from, and the values that it is given."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  chart_repo_url:
    description: The URL of the repository that holds the chart. With it, C(chart_ref) is only the chart's name.
    type: str
  chart_version:
    description: The version of the chart, or a range such as V(^1.2). By default, helm takes the newest stable version.
    type: str
  update_repo_cache:
    description:
      - Whether to run C(helm repo update) first. It runs in check mode too, and never counts as a change.
      - The task fails if the chart's own repository does not answer. Any other gives a warning.
    type: bool
    default: false
  plain_http:
    description: Whether to reach an OCI registry over plain HTTP. This needs helm 3.13.0 or later.
    type: bool
    default: false
  values_files:
    description: The paths or URLs of values files. A later file overrides an earlier one.
    type: list
    elements: str
    default: []
  release_values:
    description: The values for the chart. They override O(values_files), and they keep their YAML types.
    type: dict
    default: {}
    aliases: [values]
  set_values:
    description:
      - Values in the syntax of helm's C(--set) flags. They override O(release_values).
      - They are visible in helm's arguments and in the returned C(command), so do not put secrets in them.
    type: list
    elements: dict
    suboptions:
      value:
        description:
          - An assignment such as V(image.tag=v2).
          - Unless its type is V(literal), it is refused if it names a variable of the environment, such as C($HOME).
        type: str
        required: true
      value_type:
        description:
          - The flag that passes the value, which is C(--set) for V(raw) and C(--set-TYPE) for the other types.
          - V(json) needs helm 3.10.0 or later.
          - If a V(raw) value has balanced quotes or a doubled backslash, it is first unquoted as a shell would do it.
        type: str
        default: raw
        choices: [raw, string, json, file, literal]
"""
