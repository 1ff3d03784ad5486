"""restart_on_config_change with real controllers. tests/unit/apply has its decisions and interrupted runs."""

import pytest

from tests.support.objects import config_map, container, deployment, secret, workload
from tests.support.playbook import CHECK, DIFF, entries, task
from tests.support.pods import IDLE

MODES = {
    "patch": {},
    "apply": {"apply": True},
    "server": {"apply": True, "server_side_apply": {"field_manager": "m"}},
}
ON = {"restart_on_config_change": True}


def application(name, password, kind="StatefulSet", replicas=0):
    reader = container(script=IDLE, envFrom=[{"configMapRef": {"name": name}}, {"secretRef": {"name": name}}])
    return [workload(kind, name, reader, replicas=replicas), config_map(name), secret(name, PASSWORD=password)]


class TestEachWayToWrite:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        tasks = {}
        for mode, options in MODES.items():

            def write(password, mode=mode, options=options, **more):
                return task("k8s", definition=application(mode, password), namespace=stage.ns, **options, **more)

            tasks[f"{mode}: installed"] = write("first-secret")
            tasks[f"{mode}: turned on"] = write("first-secret", **ON)
            tasks[f"{mode}: predicted"] = write("second-secret", **ON) | CHECK | DIFF
            tasks[f"{mode}: edited"] = write("second-secret", **ON)
            tasks[f"{mode}: again"] = write("second-secret", **ON)
        return stage.run(tasks)

    @staticmethod
    def template(results, mode, step):
        return entries(results[f"{mode}: {step}"])[0]["result"]["spec"]["template"]

    @pytest.mark.parametrize("mode", MODES)
    def test_only_the_edit_changes_the_template_and_as_predicted(self, results, mode):
        steps = ("installed", "turned on", "predicted", "edited", "again")
        installed, turned_on, predicted, edited, again = (self.template(results, mode, step) for step in steps)
        assert installed == turned_on != predicted == edited == again

    @pytest.mark.parametrize("mode", MODES)
    def test_a_second_run_is_no_change(self, results, mode):
        assert not results[f"{mode}: again"]["changed"]


@pytest.mark.pods
def test_pods_get_the_new_value_and_a_bystander_stays(play, kube, ns):
    def write(password):
        documents = [*application("web", password, "Deployment", 1), deployment("bystander", replicas=0)]
        return task("k8s", definition=documents, namespace=ns, apply=True, wait=True, **ON)

    reading = task("k8s_exec", namespace=ns, kind="Deployment", name="web", command="sh -c 'echo $PASSWORD'")
    _, edited, seen = play(write("first"), write("second"), reading)
    assert [entry["changed"] for entry in entries(edited)] == [True, False, True, False]
    assert seen["stdout"] == "second\n"
