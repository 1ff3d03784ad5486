"""Where the two collections need different arguments for the same outcome."""

from dataclasses import replace

_LIVE_SERVICE = {"ports": [{"name": "http", "port": 80}], "selector": {"app": "web"}}


def for_reference(task):
    """Return the task that gets from the reference what this one must get from us."""
    arguments = dict(task.arguments)
    if arguments.get("ca_cert") == "":
        # It would trust no authority.
        del arguments["ca_cert"]
    if arguments.get("state") == "patched" and task.scenario == "patch_missing":
        # It would create the missing object.
        arguments.pop("apply", None)
    if task.module == "k8s_info" and not task.given("wait_condition.type"):
        # It would wait for a condition that has no type.
        arguments.pop("wait_condition", None)
    if task.module == "k8s_log" and task.given("label_selectors") and not task.given("kind"):
        # It would look for pods in that group.
        arguments.pop("api_version", None)
    if task.module == "k8s_service" and task.scenario == "update":
        # It would erase what the task leaves out.
        arguments = {**_LIVE_SERVICE, **arguments}
    if arguments.get("content") == "":
        # It would crash. An exception empties the file again.
        arguments["content"] = "stand-in"
    return replace(task, arguments=arguments)


def for_us(task):
    """Return the task with its documented upgrade step."""
    if task.module == "k8s_drain" and task.given("delete_options.wait_timeout") is None:
        # No kubelet ends these pods, and by default our drain waits for that.
        return replace(task, arguments={**task.arguments, "wait_strict": False})
    return task
