# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The log in the message of a failed wait."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  wait_log_lines:
    description:
      - When a wait fails on a container that has crashed or is not ready, how many of the last lines of its log to put
        in the message. A log may be private, so by default the message only gives the C(kubectl logs) command.
    type: int
    default: 0
    version_added: 6.9.0
"""
