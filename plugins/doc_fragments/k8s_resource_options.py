# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Where definitions come from. Matches RESOURCE_ARG_SPEC."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  resource_definition:
    description:
      - A mapping, a YAML string of any number of documents, or a list of both.
      - Options that name a kind, API version, name or namespace fill in what a document lacks.
    type: raw
    aliases: [definition, inline]
  src:
    description:
      - A file of definitions, a directory of C(.yaml), C(.yml) and C(.json) files, or an HTTP, HTTPS or FTP URL.
      - On a local connection it is searched for in C(files) and may be vaulted. Otherwise it is a path on the target.
    type: path
"""
