# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Where definitions come from. Matches RESOURCE_ARG_SPEC."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  resource_definition:
    description:
      - The manifest. It can be a dictionary, a YAML string with any number of documents, or a list of these.
      - If a document has no kind, API version, name or namespace, it is taken from the task's option of that name.
    type: raw
    aliases: [definition, inline]
  src:
    description:
      - The path of a manifest file, or an HTTP, HTTPS or FTP URL. For a directory, its C(.yaml), C(.yml) and C(.json)
        files are read.
      - On a local connection, a relative path is also looked up in the C(files) directory of the role or playbook, and
        the files may be encrypted with Ansible Vault. On any other connection, it is a path on the managed host,
        unless the module has the option C(remote_src) and it is V(false).
    type: path
"""
