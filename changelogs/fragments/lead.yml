breaking_changes:
  - k8s_drain - the task waits up to 120 seconds for the pods to go even without ``delete_options.wait_timeout``, and
    fails if one is still there. Raise ``wait_timeout`` for slow pods, or set ``wait_strict`` to false and no timeout
    to go on without waiting.
  - k8s_scale - the task also waits if the object already has the requested number of replicas, and fails if they do
    not become ready. Set ``wait`` to false where the number alone matters.
  - k8s_scale - every definition is scaled, not only the first. Remove the documents that are not meant to be scaled.
  - k8s_scale, k8s_rollback - a task without a name needs a ``namespace``, or ``all_namespaces`` to pick from the whole
    cluster. With a name, the selectors must match too, so remove those that were meant to be ignored.
  - k8s_scale, k8s_rollback, k8s_drain - a blank selector is refused even beside a real one. Filter out blank items, as
    with ``select``.
  - k8s_rollback - the task fails if it finds no workload, or if a Deployment is paused. Resume it first with
    ``k8s_rollout``, or check with ``k8s_info`` whether an optional workload exists.
  - k8s_taint - ``replace`` removes the other taints even if no given taint is new, and an empty ``taints`` is then
    refused. List every taint that the node should keep; those that Kubernetes derives from the node's state stay.
minor_changes:
  - The recipes have an execution environment with helm, for AWX.
  - k8s_metadata, k8s_rollout - add ``all_namespaces``.
  - k8s_scale - a task for a Job or for several objects shows a diff in every format.
bugfixes:
  - k8s_drain - a negative ``terminate_grace_period`` means each pod's own period, as for kubectl. It became one second.
  - k8s_metadata, k8s_rollout, k8s_rollback, k8s_scale - an object that another writer takes out of the selection while
    the task runs is left alone.
