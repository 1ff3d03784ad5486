"""`apply` stores what `kubectl apply` stores."""

import http.client
import json
import random
import ssl
from urllib.parse import urlsplit

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._objects.merging.patch_strategies import strategy_for
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.secret_objects import LAST_APPLIED
from tests.support import manifests
from tests.support.kubectl import Kubectl
from tests.support.objects import crd
from tests.support.playbook import task
from tests.support.pods import server_of

EDITS = 3
SAMPLE = (0, 33)
FULL_RUN = [
    pytest.param(1, 253, marks=pytest.mark.slow),
    *(pytest.param(seed, 253, marks=[pytest.mark.slow, pytest.mark.further_seed]) for seed in (2, 3, 4)),
]
# Written by controllers, or different in its spelling alone.
UNCOMPARED_ANNOTATIONS = (LAST_APPLIED, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation")


class Server:
    """The other writer, and the witness. kubectl would take a process for each object."""

    def __init__(self, cluster):
        context = ssl.create_default_context(cafile=cluster.directory / "ca.crt")
        context.load_cert_chain(cluster.directory / "admin.crt", cluster.directory / "admin.key")
        self._connection = http.client.HTTPSConnection(urlsplit(server_of(cluster)).netloc, context=context)

    def reconnect(self):
        """The server closes a connection that has been idle for long."""
        self._connection.close()

    def __call__(self, method, path, body=None):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        self._connection.request(method, path, body and json.dumps(body), {"Content-Type": content_type})
        response = self._connection.getresponse()
        answer = json.load(response)
        assert response.status < 300, answer["message"]
        return answer


class Sequence:
    def __init__(self, seed, number, kind):
        self.api_version, self.kind, self._plural, self._generate = kind
        self.name = f"s{seed}-{number}"
        self.history = []
        self.live = None
        self._author = manifests.Author(self.name)

    def next_manifest(self):
        metadata = manifests.metadata(self._author, self.name, self.kind)
        manifest = {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata}
        self.history.append({**manifest, **self._generate(self._author)})
        return self.history[-1]

    def explain(self, ours, kubectls):
        """Show each field that differs, with what went into it."""
        last = self.history[-2] if len(self.history) > 1 else None
        versions = {"last": last, "live": self.live, "document": self.history[-1], "ours": ours, "kubectl": kubectls}
        path = [self.kind, self.name]
        while step := first_difference(versions["ours"], versions["kubectl"]):
            path.append(step)
            versions = {name: by_key(version).get(step) for name, version in versions.items()}
        return "\n".join([" ".join(path), *(f"  {name}: {json.dumps(version)}" for name, version in versions.items())])

    def collection(self, namespace):
        root = "/api" if self.api_version == "v1" else "/apis"
        return f"{root}/{self.api_version}/namespaces/{namespace}/{self._plural}"

    def path(self, namespace):
        return f"{self.collection(namespace)}/{self.name}"


def by_key(value):
    if isinstance(value, list):
        return {item["name"]: item for item in value if isinstance(item, dict) and "name" in item}
    return value if isinstance(value, dict) else {}


def first_difference(ours, kubectls):
    ours, kubectls = by_key(ours), by_key(kubectls)
    return next((key for key in {**ours, **kubectls} if ours.get(key) != kubectls.get(key)), None)


def content(live):
    metadata = {key: live["metadata"].get(key) for key in ("labels", "finalizers")}
    annotations = live["metadata"].get("annotations", {})
    metadata["annotations"] = {key: value for key, value in annotations.items() if key not in UNCOMPARED_ANNOTATIONS}
    fields = {key: value for key, value in live.items() if key != "status"}
    return {**fields, "metadata": manifests.without_empty(**metadata)}


@pytest.fixture
def twin(kube):
    """kubectl in a second namespace."""
    kubectl = Kubectl(kube.environment, f"{kube.namespace}-kubectl")
    kubectl("create", "namespace", kubectl.namespace)
    yield kubectl
    kubectl("delete", "namespace", kubectl.namespace, "--wait=false")


@pytest.mark.parametrize(("seed", "count"), [SAMPLE, *FULL_RUN])
def test_generated_sequences(play, kube, twin, cluster, group, seed, count):
    kube.create(crd(group))
    kube("wait", "--for=condition=Established", f"crd/widgets.{group}")
    server, kinds, namespaces = Server(cluster), manifests.kinds(group), (kube.namespace, twin.namespace)
    sequences = [Sequence(seed, number, kinds[number % len(kinds)]) for number in range(count)]
    # A third of the objects are made without apply, and so have no annotation to begin with.
    for sequence in sequences[::3]:
        manifest = sequence.next_manifest()
        for namespace in namespaces:
            server("POST", sequence.collection(namespace), manifest)
            sequence.live = meddle(server, sequence, namespace)
    try:
        for edits_left in reversed(range(EDITS)):
            documents = [sequence.next_manifest() for sequence in sequences]
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": documents})
            (play.directory / "step.json").write_text(listed)
            play(task("k8s", src="step.json", namespace=kube.namespace, apply=True, continue_on_error=True))
            twin("apply", "--validate=false", "--filename=-", stdin=listed, check=False)
            server.reconnect()
            differences = []
            for sequence in sequences:
                ours, kubectls = (content(server("GET", sequence.path(namespace))) for namespace in namespaces)
                if ours != kubectls:
                    differences.append(sequence.explain(ours, kubectls))
                for namespace in namespaces if edits_left else ():
                    sequence.live = meddle(server, sequence, namespace)
            if differences:
                pytest.fail("\n\n".join(differences), pytrace=False)
    finally:
        server.reconnect()
        for sequence in (sequence for sequence in sequences if sequence.kind == "ConfigMap"):
            for namespace in namespaces:
                server("PATCH", sequence.path(namespace), {"metadata": {"finalizers": None}})


def meddle(server, sequence, namespace):
    edited = content(server("GET", sequence.path(namespace)))
    manifests.meddle(edited, random.Random(f"{sequence.name}-{len(sequence.history)}"))
    return content(server("PATCH", sequence.path(namespace), edited))


def strategies_in_schema(definitions, name, path=()):
    """Yield the path, patch strategy and merge key of each field that a patch can reach."""
    for field, schema in definitions[name].get("properties", {}).items():
        strategy = schema.get("x-kubernetes-patch-strategy")
        if (*path, field) == ("status",):
            continue
        if strategy:
            yield (*path, field), strategy, schema.get("x-kubernetes-patch-merge-key")
        inner = schema.get("$ref") or (strategy and schema.get("items", {}).get("$ref"))
        if inner:
            yield from strategies_in_schema(definitions, inner.rpartition("/")[2], (*path, field))


def strategies_in_table(strategy, path=()):
    flags = {
        "merge": strategy.merge_key or strategy.merges_values,
        "retainKeys": strategy.retain_keys,
        "replace": strategy.replaces,
    }
    if names := [name for name, is_set in flags.items() if is_set]:
        yield path, ",".join(names), strategy.merge_key
    for field, inner in strategy.fields.items():
        yield from strategies_in_table(inner, (*path, field))


def test_the_table_of_strategies_is_the_servers(kube):
    definitions = json.loads(kube("get", "--raw", "/openapi/v2"))["definitions"]
    in_schema, in_table = {}, {}
    for name, schema in definitions.items():
        is_object = schema.get("properties", {}).get("metadata", {}).get("$ref", "").endswith(".ObjectMeta")
        if is_object and name.startswith("io.k8s.") and "x-kubernetes-group-version-kind" in schema:
            kind = schema["x-kubernetes-group-version-kind"][0]["kind"]
            in_schema[name] = set(strategies_in_schema(definitions, name))
            in_table[name] = set(strategies_in_table(strategy_for({"kind": kind})))
    assert len(in_schema) > 50
    assert in_table == in_schema
