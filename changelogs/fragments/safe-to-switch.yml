---
minor_changes:
  - k8s - ``apply`` stores what ``kubectl apply`` stores, and hands its fields over when ``server_side_apply`` is added.
  - k8s - new options ``create_only``, ``ignore_fields``, ``preflight``, ``in_stages`` and ``wait_skip_kinds``.
    ``template`` may be a directory, and ``state=absent`` with ``prune`` uninstalls a set.
  - k8s - the record of a ``prune`` set lists its members, in the format ``kubernetes.core/v2``. An older record is
    migrated on its next run, after which version 6.7.0 refuses it.
  - All modules that give a diff - new option ``diff_format``, and the variable ``kubernetes_core_diff_format``.
  - k8s_config - new option ``show_values``.
  - k8s_scale - new option ``wait_strict``, and custom kinds may keep their count in any field.
  - helm - new options ``upgrade`` and ``post_renderer_inputs``. On Helm 3.13 and later, each deployment labels the
    release with ``kubernetes.core/inputs``.
  - Templates have ``ansible_managed`` and the other variables of the template lookup.
  - module_utils - ``k8s.core`` has the functions ``requires`` and ``has_at_least``.
security_fixes:
  - An error in a YAML file never quotes the file's text.
  - An empty ``host`` or ``context`` is refused, and an empty ``client_cert`` no longer means the kubeconfig's.
bugfixes:
  - An empty name, definition or selector no longer widens a deletion, a rollback, a scaling or a drain to all objects.
  - Credentials are no longer masked inside returned data, except for the values of ``no_log`` options.
  - Every module runs under Mitogen, and behind the caching proxy of an Ansible operator.
  - Redirects within one origin are followed, an intermediate certificate can be the only authority, and proxy
    variables and credential plugins are treated as by kubectl.
  - A task's ``timeout`` lets helm finish its release. Ctrl-C leaves neither a pending release nor a partial copy.
  - k8s - deleting through an API version that is no longer served fails, and names the versions that are.
  - k8s - ``prune`` deletes only what its set wrote, spares a StatefulSet that would take its claims along, and prunes
    nothing in a run that another has overtaken.
  - k8s - a patch keeps one port over both TCP and UDP, and another order of variables counts as a change.
  - k8s_info - a wait for many objects takes one list and one watch, and a strict wait also waits for the kind.
  - k8s_exec, k8s_cp - a quiet command survives a load balancer, and a stalled one fails after 60 seconds.
  - k8s_cp - files in ``/proc`` arrive with their content, and a mounted ConfigMap arrives once. Before Kubernetes
    1.30, a copy into a container without ``/bin/sh`` or ``head`` is refused, because its end cannot be confirmed.
  - k8s_drain - a pod whose owner is not its controller needs ``force``.
  - helm - an identical task never upgrades a release, and edits to subcharts and ``Chart.yaml`` are deployed.
  - kubeconfig - a merged key removes the keys that it rules out, and a mistyped ``path`` no longer erases ``dest``.
