"""Running pods to talk to, and identities to talk with."""

import base64
import hashlib
import json

import yaml

from tests.support.kubectl import eventually
from tests.support.objects import container, pod

IDLE = "trap exit TERM; sleep 1000000 & wait"


def start(kube, *pods):
    eventually(lambda: kube.get("serviceaccount", "default"))
    kube.create(*pods)
    kube.wait_ready(*(f"pod/{one['metadata']['name']}" for one in pods))


def shell(kube, script, *arguments, name="p", container=None):
    chosen = ["-c", container] if container else []
    return kube("exec", name, *chosen, "--", "/bin/busybox", "sh", "-c", script, "sh", *arguments)


def can_end_input(kube):
    """Say whether the server can close a command's standard input, which came with Kubernetes 1.30."""
    return int(json.loads(kube("get", "--raw=/version"))["minor"]) >= 30


def with_host_tools(name, *tools, shell="dash"):
    """Build a pod whose only programs are these of this machine's own: GNU's, where the image has busybox's."""
    links = "; ".join(f"ln -s /usr/bin/{tool} /tools/" for tool in tools)
    swap = f"ln -sf /usr/bin/{shell} /bin/sh" if shell else "rm /bin/sh"
    script = f"PATH=/bin; mkdir /tools; ln -s usr/lib usr/lib64 /; {links}; {swap}; touch /ready; {IDLE}"
    app = container(
        command=["/bin/busybox", "sh", "-c", script],
        env=[{"name": "PATH", "value": "/tools"}],
        volumeMounts=[{"name": "usr", "mountPath": "/usr", "readOnly": True}],
        readinessProbe={"exec": {"command": ["/bin/ls", "/ready"]}, "periodSeconds": 1},
    )
    return pod(name, app, volumes=[{"name": "usr", "hostPath": {"path": "/usr"}}])


def token_of(kube, name, *grants):
    """Create a service account with grants such as "get,create pods/exec", and return a token for it."""
    kube("create", "serviceaccount", name)
    for number, grant in enumerate(grants):
        verbs, resources = grant.split()
        kube("create", "role", f"{name}-{number}", f"--verb={verbs}", f"--resource={resources}")
        account = f"--serviceaccount={kube.namespace}:{name}"
        kube("create", "rolebinding", f"{name}-{number}", f"--role={name}-{number}", account)
    return kube("create", "token", name).strip()


def admin_config(cluster):
    return yaml.safe_load(cluster.kubeconfig.read_text())


def config_with_user(cluster, **user):
    return {**admin_config(cluster), "users": [{"name": "admin", "user": user}]}


def server_of(cluster):
    return admin_config(cluster)["clusters"][0]["cluster"]["server"]


def saved(path, config):
    path.write_text(json.dumps(config))
    return str(path)


def execs(proxy):
    return [path for method, path, fate in proxy.log if "/exec?" in path]


def digest(data):
    return hashlib.sha256(data).hexdigest()


def decoded(result):
    return base64.b64decode(result["stdout"])
