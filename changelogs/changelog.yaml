ancestor: null
releases:
  6.7.0:
    changes:
      bugfixes:
      - Busy servers and broken connections are retried, and tasks that change one
        object at once lose no update.
      - k8s - a rejected patch is not retried in a way that drops containers, and
        ``state=absent`` honours ``label_selectors``.
      - k8s_exec - the command is not run in check mode.
      major_changes:
      - On a local connection, modules run inside Ansible's worker, which makes most
        tasks many times faster.
      - Waits use a watch, and a failed wait gives the pods' reasons and the latest
        warning events.
      - helm - changes are detected, and shown with ``--diff``, without the helm-diff
        plugin.
      minor_changes:
      - All k8s modules - new options ``request_timeout`` and ``use_context_namespace``.
      - k8s - new options ``prune``, ``concurrency``, ``recursive``, ``recreate``,
        ``field_validation`` and ``subresource``, and ``src`` may be a directory.
      - k8s, k8s_info - new options ``wait_fields`` and ``wait_strict``; the latter
        also for k8s_drain.
      - k8s_exec - new options ``argv``, ``stdin`` and ``timeout``, and output as
        base64.
      - k8s_info, k8s_json_patch - new option ``subresource``.
      - k8s_rollback - new option ``to_revision``, and StatefulSets can be rolled
        back.
      release_summary: An independent implementation that replaces kubernetes.core
        6.6.0. Playbooks need no change; ``docs/migrating.md`` lists where a result
        differs.
      security_fixes:
      - A name such as ``..`` is refused, rather than becoming part of the request's
        path.
      - Credentials stay out of results and logs, and the values of Secrets out of
        diffs and errors.
      - Impersonation applies to k8s_exec and k8s_cp, and ``api_key`` replaces the
        kubeconfig's token.
    modules:
    - description: Build a ConfigMap or Secret from files and literals.
      name: k8s_config
      namespace: ''
    - description: Restart, pause or resume a workload's rollout.
      name: k8s_rollout
      namespace: ''
    - description: Read the status and history of a workload's rollout.
      name: k8s_rollout_info
      namespace: ''
    plugins:
      inventory:
      - description: Running pods as hosts.
        name: pods
        namespace: null
    release_date: '2026-12-25'
  6.8.0:
    changes:
      bugfixes:
      - A task's ``timeout`` lets helm finish its release. Ctrl-C leaves neither a
        pending release nor a partial copy.
      - An empty name, definition or selector no longer widens a deletion, a rollback,
        a scaling or a drain to all objects.
      - Credentials are no longer masked inside returned data, except for the values
        of ``no_log`` options.
      - Every module runs under Mitogen, and behind the caching proxy of an Ansible
        operator.
      - Redirects within one origin are followed, an intermediate certificate can
        be the only authority, and proxy variables and credential plugins are treated
        as by kubectl.
      - helm - an identical task never upgrades a release, and edits to subcharts
        and ``Chart.yaml`` are deployed.
      - k8s - ``prune`` deletes only what its set wrote, spares a StatefulSet that
        would take its claims along, and prunes nothing in a run that another has
        overtaken.
      - k8s - a patch keeps one port over both TCP and UDP, and another order of variables
        counts as a change.
      - k8s - deleting through an API version that is no longer served fails, and
        names the versions that are.
      - k8s - with ``wait_strict``, applying the earlier template of a Deployment
        after a failed rollout no longer fails because of the progress deadline of
        that failed rollout.
      - k8s_cp - files in ``/proc`` arrive with their content, and a mounted ConfigMap
        arrives once. Before Kubernetes 1.30, a copy into a container without ``/bin/sh``
        or ``head`` is refused, because its end cannot be confirmed.
      - k8s_drain - a pod whose owner is not its controller needs ``force``.
      - k8s_exec, k8s_cp - a quiet command survives a load balancer, and a stalled
        one fails after 60 seconds.
      - k8s_info - a wait for many objects takes one list and one watch, and a strict
        wait also waits for the kind.
      - kubeconfig - a merged key removes the keys that it rules out, and a mistyped
        ``path`` no longer erases ``dest``.
      major_changes:
      - The answer of a known credential plugin, such as ``aws eks get-token``, is
        reused by the tasks of a run until it expires. Set the variable ``kubernetes_core_reuse_credentials``
        to false to switch that off.
      - The modules need only PyYAML and urllib3 on the host. The ``kubernetes`` package
        is optional.
      minor_changes:
      - A run discovers the stable built-in API groups once, and large answers are
        requested with gzip.
      - Under Mitogen, and in a loop on the fast path, consecutive tasks share a connection.
      - k8s - an ``apply`` that finds nothing to write reads the next objects in parallel.
      - All k8s modules - the new option ``retry_timeout`` retries while a cluster,
        a webhook or a kind is not available yet.
      - All modules that give a diff - new option ``diff_format``, and the variable
        ``kubernetes_core_diff_format``.
      - Every module documents its support for check mode and diff mode in ``attributes``.
      - Tasks stay on the fast path when ``become`` keeps the user, and when ``environment``
        sets a variable such as ``PATH``.
      - Templates have ``ansible_managed`` and the other variables of the template
        lookup.
      - helm - new options ``repo_username``, ``repo_password``, ``pass_credentials``,
        ``chart_ca_cert``, ``chart_devel`` and ``post_renderer_args``. The password
        appears in no argument list.
      - helm - new options ``upgrade`` and ``post_renderer_inputs``. On Helm 3.13
        and later, each deployment labels the release with ``kubernetes.core/inputs``.
      - helm - the new option ``recover_pending_after`` recovers a release that a
        killed run has left in a pending state.
      - helm - the new option ``upgrade_crds`` applies the CRDs of a chart and of
        its enabled subcharts before an upgrade.
      - helm - the new options ``drift`` and ``ignore_fields`` report or restore the
        objects of a release that were edited or deleted in the cluster.
      - helm - when a wait fails, the message names the objects that are not ready,
        with their pods' reasons and warning events.
      - helm_info - the new option ``history`` returns the revisions of a release.
        Without a name, the module lists ``releases``, from one namespace or from
        all.
      - helm_template - new options ``kube_version`` and ``api_versions``.
      - k8s - ``apply`` stores what ``kubectl apply`` stores, and hands its fields
        over when ``server_side_apply`` is added.
      - k8s - new options ``create_only``, ``ignore_fields``, ``preflight``, ``in_stages``
        and ``wait_skip_kinds``. ``template`` may be a directory, and ``state=absent``
        with ``prune`` uninstalls a set.
      - k8s - the record of a ``prune`` set lists its members, in the format ``kubernetes.core/v2``.
        An older record is migrated on its next run, after which version 6.7.0 refuses
        it.
      - k8s, k8s_config, helm - ``remote_src=false`` takes manifests, files, values
        files and charts from the controller.
      - k8s, k8s_info - an item of ``wait_fields`` may have ``one_of``, ``not_value``,
        ``min``, ``max``, ``regex`` or ``equals_path``, and a missing count is 0.
        The new option ``wait_fail_fields`` ends a wait as soon as a field shows a
        failure.
      - k8s_config - ``state=absent`` deletes the object, and the new option ``generate``
        creates a random value once and keeps it.
      - k8s_config - new option ``show_values``.
      - k8s_exec - the new options ``stdin_file`` and ``stdout_file`` stream a file
        in constant memory. A command that fails leaves the old output file in place.
      - k8s_exec, k8s_cp - the new options ``kind`` and ``name``, or ``label_selectors``,
        choose a ready pod of a workload's current revision, and the result names
        it in ``pod``.
      - k8s_exec, k8s_log - the new option ``all_pods`` runs the command in every
        pod, or reads every pod's log, and returns ``pods``.
      - k8s_info - the new option ``wait_state=absent`` waits until nothing matches,
        and ``wait_count`` waits for a number of objects.
      - k8s_rollback - the new option ``wait`` waits until the rollout is complete.
      - k8s_rollout - the new options ``label_selectors`` and ``field_selectors``
        select several workloads.
      - k8s_scale - new option ``wait_strict``, and custom kinds may keep their count
        in any field.
      - module_utils - ``k8s.core`` has the functions ``requires`` and ``has_at_least``.
      release_summary: This release repairs the cases in which version 6.7.0 could
        do harm that kubernetes.core 6.6.0 does not. It also adds modules for routine
        work that needed kubectl, Helm releases that recover, and one cloud login
        for a whole run. Playbooks need no change. The record of a ``prune`` set moves
        to a new format, which version 6.7.0 refuses.
      security_fixes:
      - An empty ``host`` or ``context`` is refused, and an empty ``client_cert``
        no longer means the kubeconfig's.
      - An error in a YAML file never quotes the file's text.
    fragments:
    - helm.yml
    - pods.yml
    - safe-to-switch.yml
    - speed.yml
    - waits.yml
    modules:
    - description: Roll a Helm release back to an earlier revision
      name: helm_rollback
      namespace: ''
    - description: Approve or deny certificate signing requests
      name: k8s_certificate
      namespace: ''
    - description: Set labels and annotations, and remove finalizers
      name: k8s_metadata
      namespace: ''
    - description: Run a container once, and return its exit code and log
      name: k8s_run
      namespace: ''
    - description: Send an HTTP request to a Service, a workload or a pod
      name: k8s_uri
      namespace: ''
    plugins:
      filter:
      - description: Decode the values of a Secret
        name: k8s_secret_data
        namespace: null
    release_date: '2026-12-26'
