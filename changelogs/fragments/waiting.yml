breaking_changes:
  - k8s, k8s_info, k8s_json_patch, k8s_scale - ``wait`` fails the task at once when a Job or a pod has failed, or when a
    Deployment has passed its progress deadline. Where a failed Job is acceptable, add ``failed_when`` and read its status
    from the result.
  - k8s, k8s_info, k8s_json_patch, k8s_scale - ``wait`` also judges claims, ReplicaSets, APIServices, CRDs, the pods of
    ``OnDelete`` workloads, and any object by its ``observedGeneration`` and its ``Ready``, ``Reconciling`` and ``Stalled``
    conditions. If a later task provides what such an object needs, such as its operator, write both in one task with
    ``in_stages``, or name the kind in ``wait_skip_kinds``.
  - k8s, k8s_info - ``wait_fields`` and ``wait_condition`` ignore a status of an older generation, and ``wait_fields``
    fails on a path that the kind does not have instead of reading it as 0. Correct the path that the message names.
  - k8s_info - ``wait`` fails if nothing matches in time, or if the kind is not served in time. For an object that is
    optional, add ``failed_when`` and test ``resources``.
  - k8s_info, k8s lookup - selectors count beside a name, and a name without a namespace is looked for in all namespaces.
    Remove selectors that were meant to be ignored, and set ``namespace`` if the user may not list across the cluster.
  - k8s_info, k8s lookup - a name or selectors that are given but empty are refused, where they listed the whole kind. To
    list it, leave them out, as with ``default(omit, true)``.
  - k8s_info - a kind that several API groups serve is refused, where it gave an empty list. Set ``api_version``.
  - k8s lookup - unknown keywords, positional terms and an unknown ``cluster_info`` are refused, and ``src`` reads the
    object of every document. Remove the argument that the message names, and keep one document in a file that is to give
    one object.
minor_changes:
  - A task on the controller that waits for more than ten seconds prints the cause on standard error whenever it changes,
    without ``-v``. Helm, drains, copies and ``k8s_run`` do so too.
  - The message of a failed wait names every object that is not ready, up to ten, counts the new pods of a rollout, names
    the container that holds up a pod, and gives the ``kubectl logs`` command for it.
  - The modules that wait for workloads have ``wait_log_lines``, which puts the last lines of that log in the message.
  - helm, helm_rollback - a hook that fails is explained like a failed wait, with or without ``wait``.
  - k8s_run - add ``follow``, which prints the log as it is written.
  - A warning of the API server about a write ends with the name of its object.
  - k8s lookup - accept ``name``, ``label_selectors`` and ``field_selectors``, as ``k8s_info`` spells them. They were
    ignored, and the lookup returned every object of the kind.
  - k8s, k8s_info - ``wait`` knows when a VolumeSnapshot and a Gateway are ready.
  - k8s_info - a failed wait returns the object that it names in ``resources``.
bugfixes:
  - k8s, k8s_info - a suspended Job, a paused Deployment, an edited ``OnDelete`` DaemonSet and a pod that has succeeded no
    longer hold up a wait until its timeout.
  - k8s, k8s_info - an ``observedGeneration`` of -1 means that the controller has not seen the object, and a kind under
    ``k8s.io`` that a CRD defines is judged as a custom kind.
  - k8s, k8s_info - with ``wait_strict``, ``externalIPs`` count as the address of a load balancer.
  - k8s, k8s_info - ``ansible-doc`` shows the filter example of ``wait_fields`` as it must be written.
