"""Files as people save them, and files past the limits."""

import json
import random
import re
import resource

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._objects.input.yaml_io import load_manifests
from tests.support.objects import config_map, crd
from tests.support.playbook import FAILS, task

CLEAN = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\ndata:\n  a: Grüße 😀\n  b: |\n    two\n    lines\n"
DATA = {"a": "Grüße 😀", "b": "two\nlines\n"}
AS_JSON = json.dumps(config_map("c", DATA), indent="\t")
CLEAN_JSON = json.dumps(config_map("c", DATA), indent=2)


@pytest.mark.both_paths
def test_saved_forms_give_the_clean_result(play, kube, ns, tmp_path):
    forms = {
        "bom.yml": CLEAN.encode("utf-8-sig"),
        "joined.yml": b"# first file\n" + f"---\n{CLEAN}".encode("utf-8-sig"),
        "crlf.yml": CLEAN.replace("\n", "\r\n").encode(),
        "wide.yml": CLEAN.encode("utf-16"),
        "padded.yml": (
            "---\n# nothing\n---\n" + CLEAN.replace(":\n", ":  \n").replace("kind: ", "kind:\t") + "---\n"
        ).encode(),
        "escaped.yml": json.dumps(config_map("c", DATA)).encode(),
        "tabs.json": AS_JSON.encode("utf-8-sig"),
        "twice.json": (AS_JSON + AS_JSON).encode("utf-16"),
        "header.json": f"# Ansible managed\n{CLEAN_JSON[:-1]},}}".encode(),
        "comments.yml": b"# nothing at all\n",
    }
    kube.create(config_map("c", DATA))
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
    results = play.named({name: task("k8s", src=name, namespace=ns) for name in forms})
    read = {}
    for name, result in results.items():
        entries = result["result"].get("results", [result])
        read[name] = [(entry["changed"], entry["result"]["data"]) for entry in entries]
    unchanged = (False, DATA)
    assert read == {**{name: [unchanged] for name in forms}, "twice.json": [unchanged] * 2, "comments.yml": []}


def test_ambiguous_files_fail_before_any_write(play, kube, ns, tmp_path):
    forms = {
        "tabs.yml": (CLEAN.replace("\n  ", "\n\t").encode(), "line 4, column 1"),
        "latin.yml": (CLEAN.encode("cp1252", "ignore"), "at byte 6"),
        "later.yml": (f"{CLEAN}---\npassword: 'hunter2\n".encode(), "line 12"),
        "joined.yml": ((CLEAN + CLEAN).encode(), r"kind appears twice \(line 11"),
        "broken.json": (b'{"a":\n[}', "line 2, column 2"),
    }
    for name, (content, _) in forms.items():
        (tmp_path / name).write_bytes(content)
    results = play(*(task("k8s", src=name, namespace=ns) | FAILS for name in forms))
    for (name, (_, position)), result in zip(forms.items(), results):
        assert re.match(f"Failed to load resource definition: .*{name}: .*{position}", result["msg"])
    assert not kube.get("configmap", "c")
    assert "hunter2" not in play.output


def test_values_keep_the_text_that_was_written(play, kube, ns, group, tmp_path):
    (tmp_path / "typed.yml").write_text(
        f"{json.dumps(crd(group))}\n---\napiVersion: {group}/v1\nkind: Widget\nmetadata: {{name: w}}\nspec:\n"
        "  op: =\n  at: 2024-03-01T10:00:00Z\n  spaced: 2024-03-01 10:00:00\n  window: 22:30\n  9000: port\n"
        "  texts: [0o644, 1e3, 08, y]\n  typed: [0644, on, 1_000]\n"
    )
    play(task("k8s", src="typed.yml", namespace=ns, apply=True))
    assert kube.get(f"widgets.{group}", "w")["spec"] == {
        "op": "=",
        "at": "2024-03-01T10:00:00Z",
        "spaced": "2024-03-01 10:00:00",
        "window": "22:30",
        "9000": "port",
        "texts": ["0o644", "1e3", "08", "y"],
        "typed": [420, True, 1000],
    }


def test_generated_documents_are_read_as_kubectl_reads_them(kube):
    generator = random.Random(23)
    values = [
        "1",
        "2.0",
        "-2.50",
        "1.0e+3",
        "0644",
        "0x1F",
        "1_000",
        "off",
        "~",
        "22:30",
        "2024-03-01",
        "*one",
        "[*two]",
    ]

    def spec():
        merges = generator.choices(["<<: *one", "<<: *two", "<<: [*one, *two]"], k=generator.randint(0, 3))
        pairs = [f"{generator.choice('abc7')}: {generator.choice(values)}" for _ in range(generator.randint(1, 5))]
        return "".join(f"  {line}\n" for line in merges + pairs)

    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\none: &one {a: 1, b: 1}\ntwo: &two {b: 2, c: 2}\n"
    text = head + "".join(f"s{number:03}:\n{spec()}" for number in range(300))
    (ours,) = load_manifests(text, "f")
    theirs = json.loads(kube("patch", "--local", "--type=merge", "--patch={}", "--filename=-", "-ojson", stdin=text))
    assert json.dumps(ours, sort_keys=True, indent=0) == json.dumps(theirs, sort_keys=True, indent=0)


@pytest.mark.both_paths
def test_input_past_a_limit_is_refused(play, proxy, ns, tmp_path):
    first = json.dumps(config_map("first")) + "\n---\n"
    bomb = "a0: &a0 x\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 11))
    forms = {
        "bomb.yml": (first + bomb, "aliases expand to more than the limit"),
        "dense.json": ("[" + "{}," * 10**7 + "{}]", "more keys and values than the limit of 1,000,000"),
        "deep.yml": (first + "- " * 20_000, "deeper than the limit of 128 levels"),
        "deep.json": ("[" * 20_000 + "]" * 20_000, "deeper than the limit of 128 levels"),
        "huge.yml": (first + "#" * 2**25, "larger than the limit of 32 MiB"),
    }
    for name, (content, _) in forms.items():
        (tmp_path / name).write_text(content)
    tasks = [task("k8s", src=name, namespace=ns, kubeconfig=proxy.kubeconfig) | FAILS for name in forms]
    play.run(play.write({"tasks": tasks}), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)))
    messages = re.findall(r'fatal: .*"msg": "(.*)"', play.output)
    assert [text in message for (_, text), message in zip(forms.values(), messages)] == [True] * len(forms)
    assert not proxy.log


@pytest.mark.slow
def test_the_densest_input_fits_in_memory(play, tmp_path):
    """Each list is read whole, or up to the limit, before it turns out to hold no manifests."""
    forms = {
        "at.yml": ("- [a]\n" * 499_999, "a document must be a mapping"),
        "past.yml": ("- 1\n" * (2**23 - 1), "more keys and values than the limit"),
        "text.yml": ("- 😀" + "x" * (2**25 - 8), "a document must be a mapping"),
    }
    for name, (content, _) in forms.items():
        (tmp_path / name).write_text(content, "utf-8")
    tasks = [task("k8s", src=name) | FAILS for name in forms]
    play.run(play.write({"tasks": tasks}), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)))
    messages = re.findall(r'fatal: .*"msg": "(.*)"', play.output)
    assert [text in message for (_, text), message in zip(forms.values(), messages)] == [True] * len(forms)


@pytest.mark.slow
def test_cost_is_linear_in_documents(play, ns, tmp_path):
    # Elapsed time would depend on what the other tests do meanwhile.
    def cpu_seconds(count):
        documents = (json.dumps(config_map(f"c{count}-{number}")) for number in range(count))
        (tmp_path / "many.yml").write_text("\n---\n".join(documents))
        return play.measure(task("k8s", src="many.yml", namespace=ns, apply=True)).cpu_seconds

    assert cpu_seconds(5000) < 12 * cpu_seconds(500)
    listed = play.one(task("k8s_info", kind="ConfigMap", namespace=ns))["resources"]
    assert len({found["metadata"]["name"] for found in listed} - {"kube-root-ca.crt"}) == 5500
