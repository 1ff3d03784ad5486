"""Runs every task and play of the manual, taken from its page, against a small application in the namespace `shop`.

Some of them act on the whole cluster, so they have one of their own. The recipes are in test_recipes.py.
"""

import json
import re
import subprocess
import sys

import pytest
import yaml

from devel import cluster as clusters
from devel import programs
from devel.workspace import CHECKOUT
from tests.integration.helm.conftest import serving
from tests.integration.helm.helpers import write_chart
from tests.integration.objects.test_k8s_certificate import CLIENTS, signing_request
from tests.support.kubectl import Kubectl, eventually
from tests.support.objects import IMAGE, config_map, container, deployment, secret, service, workload
from tests.support.playbook import command
from tests.support.pods import admin_config

pytestmark = pytest.mark.pods

PAGES = [CHECKOUT / "README.md", *sorted(set((CHECKOUT / "docs").glob("*.md")) - {CHECKOUT / "docs/recipes.md"})]
# The cluster has one node and one image, and there is no internet.
STAND_INS = {
    r"pod: web-0": "pod: db-0",
    r"image: \S+": f"image: {IMAGE}",
    r"argv: \[(\./manage\.py|pg_dump|psql)": "argv: [echo",
    r"https://charts\.example\.com": "'{{ repository }}'",
}
VARIABLES = {"database_password": "not-a-real-one", "ansible_become": False, "ansible_connection": "local"}


def blocks():
    """Yield a name and the text of each YAML list that has a module of this collection or its defaults."""
    for page in PAGES:
        text = page.read_text("utf-8")
        for block in re.finditer(r"^```yaml\n(- .*?)^```", text, re.MULTILINE | re.DOTALL):
            if re.search(r"kubernetes[._]core", block[1]):
                yield f"{page.name}:{len(text[: block.start(1)].splitlines()) + 1}", block[1]


BLOCKS = dict(blocks())


def play_for(name):
    """Return a play that runs the block, and prints whether it has passed."""
    text = BLOCKS[name]
    for pattern, stand_in in STAND_INS.items():
        text = re.sub(pattern, stand_in, text)
    items = yaml.safe_load(text)
    (play,) = items if "hosts" in items[0] else [{"tasks": items}]
    tasks = play.get("tasks", [{"kubernetes.core.k8s_info": {"kind": "Namespace", "name": "shop"}}])
    failed = f"{name} failed: {{{{ ansible_failed_result.msg | default('') }}}}"
    guarded = {"block": [*tasks, {"debug": {"msg": f"{name} passed"}}], "rescue": [{"debug": {"msg": failed}}]}
    return {**play, "tasks": [guarded]}


def start_application(shop):
    script = "mkdir /www; echo ok >/www/healthz; exec httpd -f -p 8080 -h /www"
    server = container(script=script, ports=[{"name": "http", "containerPort": 8080}])
    web = deployment("web", server)
    web["metadata"]["labels"] = {"app.kubernetes.io/part-of": "shop"}
    database = workload("StatefulSet", "db", server, replicas=2, podManagementPolicy="Parallel")
    claim = {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": "data", "finalizers": ["example.com/snapshot"]},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}},
    }
    services = [
        service("web", {"name": "http", "port": 80, "targetPort": 8080}, selector={"app": "web"}),
        service("db", {"port": 5432, "targetPort": 8080}, selector={"app": "db"}),
    ]
    shop("create", "namespace", "shop")
    eventually(lambda: shop.get("serviceaccount", "default"))
    shop.create(web, database, claim, *services, secret("db", username="shop"), signing_request("deployer", CLIENTS))
    shop("label", "node", "node-1", "topology.kubernetes.io/zone=eu-1a")
    for rolling_out in ("deployment/web", "statefulset/db"):
        shop("rollout", "status", rolling_out)


def write_project(directory, cluster):
    kubeconfig = admin_config(cluster)
    kubeconfig["contexts"][0]["name"] = kubeconfig["current-context"] = "shop"
    files = {
        "manifests/settings.json": config_map("settings", namespace="shop"),
        "site/index.html": "Hello",
        "home/.kube/production": kubeconfig,
        "inventory.json": {"control_plane": {"hosts": {"node": {"ansible_python_interpreter": sys.executable}}}},
    }
    for name, content in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(json.dumps(content))
    (directory / "backups").mkdir()
    # The application's own Deployment has the same name.
    elsewhere = deployment("web", replicas=0) | {"metadata": {"name": "web", "namespace": "default"}}
    write_chart(directory / "charts/web", {"templates/deployment.yaml": json.dumps(elsewhere)})


def publish_charts(directory, environment):
    charts = [directory / "charts/web", write_chart(directory / "charts/postgresql", version="16.7.27")]
    for arguments in (["package", "--destination=published", *charts], ["repo", "index", "published"]):
        subprocess.run([programs.helm("4") / "helm", *arguments], cwd=directory, env=environment, check=True)
    return directory / "published"


@pytest.fixture(scope="module")
def cluster():
    with clusters.running() as own:
        yield own


class TestManual:
    @pytest.fixture(scope="class")
    @classmethod
    def output(cls, stage, cluster):
        start_application(Kubectl(stage.kube.environment, "shop"))
        write_project(stage.directory, cluster)
        awaiting_the_end = [name for name, text in BLOCKS.items() if "wait_state: absent" in text]
        end = {"tasks": [command("kubectl", "--namespace=shop", "delete", "deployment", "web")]}
        plays = [*(play_for(name) for name in BLOCKS if name not in awaiting_the_end), end]
        playbook = stage.play.write(*plays, *map(play_for, awaiting_the_end))
        with_helm = {"PATH": f"{programs.helm('4')}:{stage.play.environment['PATH']}"}
        with serving(publish_charts(stage.directory, stage.play.environment)) as repository:
            variables = json.dumps({**VARIABLES, "repository": repository.url})
            done = stage.play.run(playbook, "--inventory=inventory.json", "--extra-vars", variables, env=with_helm)
        assert done.returncode == 0, stage.play.output[-4000:]
        return stage.play.output

    @pytest.mark.parametrize("name", BLOCKS)
    def test_the_block_runs(self, output, name):
        assert re.findall(rf'"msg": "{name} (.*)"', output) == ["passed"]
