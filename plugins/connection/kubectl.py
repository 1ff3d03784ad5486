# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: kubectl
short_description: Run tasks in a container of a pod
description:
  - Runs tasks inside a container, and copies files to and from it, through C(kubectl exec).
  - The remote user setting is ignored. Commands run as the user of the container, and C(~) is the home directory of
    that user.
  - The container needs a shell. Copying files also needs C(dd), and most modules need Python.
  - The cluster and the user are chosen as for the modules, and their other C(K8S_AUTH_*) environment variables apply
    too, such as E(K8S_AUTH_IMPERSONATE_USER) and E(K8S_AUTH_PROXY).
  - A token or password is never passed to kubectl as an argument. It is written to a private kubeconfig file, which is
    deleted after each command.
author: kubernetes.core contributors (!UNKNOWN)
requirements:
  - kubectl in the controller's PATH
options:
  kubectl_pod:
    description: The name of the pod. The default is C(ansible_host), or else the inventory name of the host.
    default: ""
    vars: [{name: ansible_kubectl_pod}]
    env: [{name: K8S_AUTH_POD}]
  kubectl_container:
    description: The name of the container. The default is the one that C(kubectl exec) chooses.
    default: ""
    vars: [{name: ansible_kubectl_container}]
    env: [{name: K8S_AUTH_CONTAINER}]
  kubectl_namespace:
    description: The namespace of the pod. The default is the namespace of the kubeconfig context.
    default: ""
    vars: [{name: ansible_kubectl_namespace}]
    env: [{name: K8S_AUTH_NAMESPACE}]
  kubectl_extra_args:
    description: Additional global flags for kubectl. The string is split into words as by a POSIX shell.
    default: ""
    vars: [{name: ansible_kubectl_extra_args}]
    env: [{name: K8S_AUTH_EXTRA_ARGS}]
  kubectl_local_env_vars:
    description: Additional environment variables for kubectl on the controller. They are not set in the container.
    type: dict
    default: {}
    vars: [{name: ansible_kubectl_local_env_vars}]
  kubectl_kubeconfig:
    description:
      - The kubeconfig to use. It can be a path, several paths separated by C(:), or the content as a dictionary.
    default: ""
    vars: [{name: ansible_kubectl_kubeconfig}, {name: ansible_kubectl_config}]
    env: [{name: K8S_AUTH_KUBECONFIG}]
  kubectl_context:
    description: The kubeconfig context to use. The default is the current context.
    default: ""
    vars: [{name: ansible_kubectl_context}]
    env: [{name: K8S_AUTH_CONTEXT}]
  kubectl_host:
    description: The URL of the API server.
    default: ""
    vars: [{name: ansible_kubectl_host}, {name: ansible_kubectl_server}]
    env: [{name: K8S_AUTH_HOST}, {name: K8S_AUTH_SERVER}]
  kubectl_username:
    description: The user name for HTTP Basic authentication.
    default: ""
    vars: [{name: ansible_kubectl_username}, {name: ansible_kubectl_user}]
    env: [{name: K8S_AUTH_USERNAME}]
  kubectl_password:
    description: The password for HTTP Basic authentication.
    default: ""
    secret: true
    vars: [{name: ansible_kubectl_password}]
    env: [{name: K8S_AUTH_PASSWORD}]
  kubectl_token:
    description: A bearer token. It replaces the kubeconfig's user, with its client certificate and impersonation.
    secret: true
    vars: [{name: ansible_kubectl_token}, {name: ansible_kubectl_api_key}]
    env: [{name: K8S_AUTH_TOKEN}, {name: K8S_AUTH_API_KEY}]
  client_cert:
    description: The path of a client certificate to authenticate with.
    default: ""
    aliases: [kubectl_cert_file]
    vars: [{name: ansible_kubectl_cert_file}, {name: ansible_kubectl_client_cert}]
    env: [{name: K8S_AUTH_CERT_FILE}]
  client_key:
    description: The path of the private key for O(client_cert).
    default: ""
    aliases: [kubectl_key_file]
    vars: [{name: ansible_kubectl_key_file}, {name: ansible_kubectl_client_key}]
    env: [{name: K8S_AUTH_KEY_FILE}]
  ca_cert:
    description: The path of a file with the CA certificates that verify the API server.
    default: ""
    aliases: [kubectl_ssl_ca_cert]
    vars: [{name: ansible_kubectl_ssl_ca_cert}, {name: ansible_kubectl_ca_cert}]
    env: [{name: K8S_AUTH_SSL_CA_CERT}]
  validate_certs:
    description: Whether to verify the TLS certificate of the API server. By default, the kubeconfig decides.
    default: ""
    aliases: [kubectl_verify_ssl]
    vars: [{name: ansible_kubectl_verify_ssl}, {name: ansible_kubectl_validate_certs}]
    env: [{name: K8S_AUTH_VERIFY_SSL}]
seealso:
  - module: kubernetes.core.k8s_exec
  - module: kubernetes.core.k8s_cp
  - plugin: kubernetes.core.pods
    plugin_type: inventory
"""

EXAMPLES = r"""
- name: Work inside a pod
  hosts: localhost
  gather_facts: false
  vars:
    ansible_connection: kubernetes.core.kubectl
    ansible_kubectl_namespace: shop
    ansible_kubectl_pod: web-0
    ansible_kubectl_container: app
  tasks:
    - name: Read the version, which needs no Python in the container
      ansible.builtin.raw: cat /etc/shop/version
      changed_when: false
"""

import contextlib
import os
import posixpath
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from ansible.errors import AnsibleError, AnsibleFileNotFound
from ansible.module_utils.common.text.converters import to_text
from ansible.plugins.connection import ConnectionBase
from ansible.utils.display import Display

from ..module_utils._cluster.auth.context import choose_context
from ..module_utils._cluster.auth.handover import program_environment
from ..module_utils._cluster.auth.options import ConnectionOptions
from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.files import staged_file
from ..module_utils._runtime.masking.credentials import MASK, kubeconfig_secrets
from ..plugin_utils._plain import as_plain_data
from ..plugin_utils._run_directory import run_directory

CONNECTION_TRANSPORT = "kubectl"
CONNECTION_OPTIONS = {
    "kubectl_container": "-c",
    "kubectl_namespace": "-n",
    "kubectl_kubeconfig": "--kubeconfig",
    "kubectl_context": "--context",
    "kubectl_host": "--server",
    "kubectl_username": "--username",
    "kubectl_password": "--password",
    "kubectl_token": "--token",
    "client_cert": "--client-certificate",
    "client_key": "--client-key",
    "ca_cert": "--certificate-authority",
    "validate_certs": "--insecure-skip-tls-verify",
}

_OPTION_OF_FLAG = {
    "--kubeconfig": "kubeconfig",
    "--context": "context",
    "--server": "host",
    "--username": "username",
    "--password": "password",
    "--token": "api_key",
    "--client-certificate": "client_cert",
    "--client-key": "client_key",
    "--certificate-authority": "ca_cert",
    "--insecure-skip-tls-verify": "validate_certs",
}
_BLOCK_SIZE = 2**16


class Connection(ConnectionBase):
    """Subclasses for other programs override the first three attributes, and need have no option beyond theirs."""

    transport = CONNECTION_TRANSPORT
    connection_options = CONNECTION_OPTIONS
    documentation = DOCUMENTATION
    has_pipelining = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = kwargs.pop(f"{self.transport}_command", None)
        super().__init__(*args, **kwargs)
        self.transport_cmd = given or shutil.which(self.transport)
        if not self.transport_cmd:
            raise AnsibleError(f"{self.transport} command not found in PATH")

    def get_option(self, option: str, hostvars: Any = None) -> Any:
        # Commands run as the container's own user. Told of another, Ansible would put its files in `~that_user`,
        # which the container's shell cannot expand unless that user exists there.
        if option == "remote_user":
            return None
        return super().get_option(option, hostvars=hostvars)

    def _connect(self) -> Connection:
        self._connected = True
        return self

    def close(self) -> None:
        self._connected = False

    def reset(self) -> None:
        """Each command has a connection of its own, so there is nothing to reset."""

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = False) -> tuple[int, bytes, bytes]:
        super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        done = self._run(to_text(cmd), input=in_data or b"")
        return done.returncode, done.stdout, done.stderr

    def put_file(self, in_path: str, out_path: str) -> None:
        super().put_file(in_path, out_path)
        out_path = posixpath.join("/", out_path)
        Display().vvv(f"PUT {in_path} TO {out_path}", host=self._play_context.remote_addr)
        if not os.path.exists(in_path):
            raise AnsibleFileNotFound(f"file or module does not exist: {in_path}")
        with _transfer(f"failed to transfer file {in_path} to {out_path}"), open(in_path, "rb") as source:
            # dd closes its standard output, upon which containerd drops the input, unless the shell stays to hold it.
            # After a failure the rest is read too: kubectl 1.29 can hang on a command that ends with input unread.
            read_the_rest = f"dd of=/dev/null bs={_BLOCK_SIZE} 2>/dev/null"
            script = f"dd of={shlex.quote(out_path)} bs={_BLOCK_SIZE} || {{ {read_the_rest}; exit 1; }}"
            _check(self._run(script, stdin=source))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        super().fetch_file(in_path, out_path)
        in_path = posixpath.join("/", in_path)
        Display().vvv(f"FETCH {in_path} TO {out_path}", host=self._play_context.remote_addr)
        with _transfer(f"failed to fetch file {in_path} to {out_path}"), staged_file(out_path) as staged:
            _check(self._run(f"dd if={shlex.quote(in_path)} bs={_BLOCK_SIZE}", stdout=staged, input=b""))

    def _run(
        self, script: str, stdout: IO[bytes] | int = subprocess.PIPE, **stdin: Any
    ) -> subprocess.CompletedProcess[bytes]:
        local = self._transport_option("local_env_vars") or {}
        environment = {**os.environ, **{str(name): str(value) for name, value in local.items()}}
        # Under the controller's own directory, which is removed even when this worker is killed.
        with tempfile.TemporaryDirectory(dir=run_directory()) as private:
            try:
                argv = [*self._command_line(private, environment), "--", self._play_context.executable, "-c", script]
                Display().vvv(f"EXEC {_masked(argv)}", host=self._play_context.remote_addr)
                return subprocess.run(
                    argv, stdout=stdout, stderr=subprocess.PIPE, env=environment, check=False, **stdin
                )
            except (CoreException, OSError, ValueError, TypeError) as error:
                raise AnsibleError(f"cannot run {self.transport}: {error}") from None

    def _transport_option(self, suffix: str) -> Any:
        return self.get_option(f"{self.transport}_{suffix}")

    def _command_line(self, private: str, environment: dict[str, str]) -> list[str]:
        """Return all that comes before `--`. Files for it go to `private`, and variables to `environment`."""
        pod = str(self._transport_option("pod") or self._play_context.remote_addr)
        if pod.startswith("-"):
            raise CoreException(f"invalid name for a pod: {pod!r}")
        given = {flag: self.get_option(name) for name, flag in self.connection_options.items()}
        flags = {flag: as_plain_data(value) for flag, value in given.items() if value is not None and value != ""}
        container = ["-c", str(flags.pop("-c"))] if "-c" in flags else []
        extra = shlex.split(str(self._transport_option("extra_args") or ""))
        # Left among the extra arguments, these would lead kubectl past the private kubeconfig.
        for flag in ("--kubeconfig", "--context"):
            value, extra = _split_off(flag, extra)
            if value:
                flags[flag] = value
        chosen = {name: flags.pop(flag, None) for flag, name in _OPTION_OF_FLAG.items()}
        options = replace(ConnectionOptions.of(chosen, environment=environment), is_for_program=True)
        if options.api_key and _split_off("--user", extra)[0]:
            raise CoreException("both a token and --user in the extra arguments name the user. Give only one.")
        if _needs_private_kubeconfig(options):
            environment.update(program_environment(choose_context(options), options, private))
            options = replace(options, kubeconfig=None, context=None, username=None, client_cert=None, client_key=None)
        others = [word for flag, value in flags.items() for word in (flag, str(value))]
        return [str(self.transport_cmd), *others, *_connection_flags(options), *extra, "exec", "-i", pod, *container]


def _needs_private_kubeconfig(options: ConnectionOptions) -> bool:
    """Return whether flags cannot say it all, or would show a secret to every local user."""
    is_one_file = not options.kubeconfig or len(options.kubeconfig_paths) == 1
    has_proxy_settings = options.proxy or options.no_proxy or options.proxy_headers.get("proxy_basic_auth")
    return bool(options.api_key or options.password or options.is_complete or has_proxy_settings or not is_one_file)


def _connection_flags(options: ConnectionOptions) -> list[str]:
    values = {
        "--kubeconfig": options.kubeconfig and options.kubeconfig_paths[0],
        "--context": options.context,
        "--server": options.host,
        "--username": options.username,
        "--client-certificate": options.client_cert,
        "--client-key": options.client_key,
        "--certificate-authority": None if options.validate_certs is False else options.ca_cert,
        "--as": options.impersonate_user,
    }
    words = [word for flag, value in values.items() if value for word in (flag, str(value))]
    words += [f"--as-group={group}" for group in options.impersonate_groups or ()]
    if options.validate_certs is not None:
        words.append(f"--insecure-skip-tls-verify={str(not options.validate_certs).lower()}")
    return words


def _split_off(flag: str, words: list[str]) -> tuple[str | None, list[str]]:
    """Return the flag's last value, and the other words."""
    value, others, remaining = None, [], iter(words)
    for word in remaining:
        name, equals, attached = word.partition("=")
        if name == flag:
            value = attached if equals else next(remaining, None)
        else:
            others.append(word)
    return value, others


def _masked(argv: list[str]) -> str:
    """Extra arguments may hold credentials, and so may the server's URL."""
    line = list(argv)
    for secret in filter(None, kubeconfig_secrets([{"args": argv}, *argv])):
        line = [word.replace(secret, MASK) for word in line]
    return shlex.join(line)


def _check(done: subprocess.CompletedProcess[bytes]) -> None:
    if done.returncode:
        raise CoreException(done.stderr.decode(errors="replace").strip() or f"exit code {done.returncode}")


@contextlib.contextmanager
def _transfer(prefix: str) -> Iterator[None]:
    try:
        yield
    except (CoreException, OSError) as error:
        raise AnsibleError(f"{prefix}:\n{error}") from None
