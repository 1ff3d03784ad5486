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
        6.6.0. ``docs/migrating.md`` lists where a result differs.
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
      - All k8s modules - the new option ``retry_timeout`` retries while a cluster,
        a webhook or a kind is not available yet.
      - All modules that give a diff - new option ``diff_format``, and the variable
        ``kubernetes_core_diff_format``.
      - Every module documents its support for check mode and diff mode in ``attributes``.
      - Tasks stay on the fast path when ``become`` keeps the user, and when ``environment``
        sets a variable such as ``PATH``.
      - Templates have ``ansible_managed`` and the other variables of the template
        lookup.
      - Under Mitogen, and in a loop on the fast path, consecutive tasks share a connection.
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
      - k8s - an ``apply`` that finds nothing to write reads the next objects in parallel.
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
        for a whole run. The record of a ``prune`` set moves to a new format, which
        version 6.7.0 refuses.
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
  6.9.0:
    changes:
      breaking_changes:
      - A manifest with ``kind`` or ``metadata`` twice at its top level is refused.
        Put a line with ``---`` between the two documents.
      - A write that is computed from the live object fails after 40 conflicts in
        a row, and is never sent unguarded. Retry the task with ``until`` if other
        writers change the object that often.
      - 'Ansible no longer prints the values of a Secret that a task returns; the
        registered result still has them. Before ansible-core 2.22, callbacks get
        such a result censored. Set ``no_log: false`` on a task whose result must
        be shown.'
      - Connecting - ``api_key`` and the connection's token replace the kubeconfig's
        whole user, with its client certificate and impersonation. Give the token
        the rights that the task needs, and set ``client_cert`` and ``client_key``
        or ``impersonate_user`` if you need them beside it.
      - Connecting - ``ca_cert`` is verified even if the kubeconfig has ``insecure-skip-tls-verify``.
        Correct ``ca_cert``, or set ``validate_certs`` to false.
      - Connecting - ``impersonate_user`` keeps the kubeconfig's ``as-groups``, as
        ``kubectl --as`` does. Set ``impersonate_groups`` to replace them.
      - Connecting - a credential plugin runs in the working directory, not in the
        kubeconfig's, and its failure always fails the task. Make relative paths in
        its ``args`` and ``env`` absolute, and remove a plugin that is not needed.
      - Connecting - a kubeconfig's ``tokenFile`` comes before its ``token``, and
        a file with two different entries of the name in use is refused. Remove the
        one that you do not mean.
      - Connecting - a task can run on the fast path although the controller's Python
        lacks the ``kubernetes`` package. For an ``auth-provider``, install the package
        there, or set ``ansible_python_interpreter`` to a Python that has it.
      - Connecting - an empty ``kubeconfig`` or ``api_key`` counts as not given, so
        its ``K8S_AUTH_`` variable applies. Unset the variable if the task is not
        to use it.
      - Connecting - in a pod, ``KUBECONFIG`` and ``~/.kube/config`` come before the
        service account. Set ``KUBECONFIG`` to ``/dev/null`` for tasks that are to
        use the service account.
      - Connecting - of several kubeconfig files, the first sets the current context.
        Reorder the files, or set ``context``.
      - Connecting - proxy variables follow kubectl's rules, whichever version of
        the ``kubernetes`` package is installed. Set ``proxy`` where you relied on
        ``ALL_PROXY`` or on a proxy for loopback, and ``no_proxy`` to bypass a proxy.
      - Connecting - with ``host``, the kubeconfig's ``tls-server-name`` does not
        apply, and the credentials for an ``https://`` server are not sent to an ``http://``
        host. To keep either, put the address in the kubeconfig's ``server`` instead.
      - One file, URL or string may hold at most 1,000,000 keys and values, and 32
        MiB with its aliases expanded. Split a larger one into the files of a directory.
      - 'helm - ``dependency_update`` deploys a newer subchart that it has fetched.
        To keep the versions in ``Chart.lock``, use ``dependency_build: true`` in
        its place.'
      - 'helm - ``drift: warn`` fails if an object cannot be compared. Give the user
        ``get`` and ``patch`` on the release''s objects, or set ``drift: ignore``.'
      - 'helm - ``state: absent`` finishes the uninstall of a release in ``uninstalling``,
        or fails. If a hook blocks it, set ``disable_hook: true``.'
      - 'helm - ``upgrade_crds`` fails if a CRD would lose a served version, or a
        field that a stored object uses. Use a newer chart, or set ``upgrade_crds:
        false``.'
      - 'helm - a task with ``reuse_values`` or ``reset_then_reuse_values`` fails
        if ``reset_values``, which is true by default, would drop a value of the release.
        Set ``reset_values: false`` to keep the values, or remove the other option.'
      - helm - plugins and post-renderers see a kubeconfig that holds only the chosen
        context. One that needs another context has to name its kubeconfig itself.
      - 'helm - the helm-diff plugin is no longer consulted, so a template that uses
        ``lookup``, the time or random text causes no upgrade. Set ``upgrade: always``
        on a task that has to upgrade on every run.'
      - 'helm - where the inputs of a release cannot be compared, a task that was
        ok with a warning now upgrades once if the rendered objects differ, or fails
        if that would delete an object or change a Secret. Find such releases with
        ``--check --diff``, then run the task once with ``upgrade: always``, or set
        ``upgrade: never``.'
      - helm, helm_info - an empty ``release_namespace`` is refused, where the task
        acted on the release of that name in the context's namespace. Name the namespace.
      - helm, helm_info, helm_rollback - an empty ``context`` or ``host`` is refused,
        and so is ``api_key`` for an ``http://`` server, to which helm does not send
        it. Leave the option out, as with ``default(omit, true)``.
      - helm, helm_info, helm_rollback, kubectl connection - all ``K8S_AUTH_`` variables
        for the cluster, the user and the proxy apply, such as ``K8S_AUTH_IMPERSONATE_USER``.
        Unset those that are meant only for the ``k8s`` modules.
      - helm, helm_template - a values file with an inline ``!vault`` value is refused,
        where the ciphertext was deployed. Load the file with ``vars_files``, and
        pass the value in ``sensitive_values`` or ``release_values``.
      - helm, helm_template - an item of ``set_values`` that names a variable of the
        environment is refused, unless its type is ``literal``, which keeps the text.
        Replace ``$NAME`` by ``{{ lookup('env', 'NAME') }}``.
      - helm_info - an unknown word in ``release_state`` is refused. Correct or remove
        it.
      - 'helm_plugin - ``keyring`` is refused with ``state: latest``, whose update
        helm does not verify with it. Use ``state: present`` with ``plugin_version``.'
      - 'helm_plugin - ``state: latest`` fails if the plugin is not installed, so
        install it first. ``keyring`` fails with Helm 3, which cannot verify a plugin,
        so remove it there.'
      - helm_rollback - without ``to_revision``, the task is ok if the newest revision
        is a deployed rollback. To go further back, or to undo the rollback, give
        ``to_revision``.
      - k8s - ``append_hash`` and the filter ``k8s_config_resource_name`` count ``stringData``
        and ``binaryData``, so an object that has them gets a new name once. Take
        its name from the result or the filter, and delete the old object by its full
        name. Names of objects with only ``data`` stay.
      - k8s - ``apply`` removes a key that was dropped from a Secret's ``stringData``.
        To keep such a key, list it in ``ignore_fields`` as ``data.KEY``.
      - k8s - ``apply`` stores no value for a null, where it stored an empty one until
        the next run. Write ``""`` for an empty value.
      - k8s - ``prune`` keeps an object if the user may not list what would be deleted
        with it. Grant ``list`` on ``persistentvolumeclaims``, and for cluster-scoped
        members also on ``persistentvolumes``, ``namespaces`` and ``customresourcedefinitions``.
      - k8s - ``prune`` waits for each stage of a removal but the last, even without
        ``wait``, and fails if that takes longer than ``wait_timeout``. Raise the
        timeout for pods or finalizers that are slow to end.
      - k8s - ``recreate`` refuses an object that owns a claim, at any depth, and
        so needs the same ``list`` rights as ``prune``. Grant them, or set ``delete_options.propagationPolicy``
        to ``Orphan``.
      - k8s - ``state=absent`` with ``prune`` is refused if the task has ``name``,
        or documents that name only a part of the set. Leave them out to uninstall
        the set, or leave out ``prune`` to delete only them.
      - k8s - ``state=patched`` fails for a document without a name, where it patched
        nothing. List the objects with ``k8s_info`` and loop over them.
      - k8s - a ``loop`` in which two items name the same ``prune`` set fails instead
        of deleting. Give the documents to one task as a list, or each item a set
        of its own.
      - k8s - a blank or malformed item of ``label_selectors`` is refused. So is a
        deletion with an empty ``name`` and no selector, and ``delete_all`` with an
        empty definition or empty selectors. Leave the option out, as with ``default(omit,
        true)``, or skip the task with ``when``.
      - k8s - a deletion by ``label_selectors`` or ``delete_all`` fails if the kind
        is namespaced and ``namespace`` is missing or empty. Set ``namespace``, or
        set ``all_namespaces`` to delete in the whole cluster.
      - k8s - a deletion propagates in the background, as with kubectl, so the pods
        of a Job or ReplicationController go with it. Set ``delete_options.propagationPolicy``
        to ``Orphan`` to keep them.
      - k8s - a run of a set that a later run has overtaken fails, where it warned.
        Run it again if its documents should count.
      - k8s - a task that fails no longer returns ``result.results`` with its other
        objects. Read their names in ``changed_objects``, or set ``continue_on_error``
        to get an entry for each document.
      - k8s - the record of a ``prune`` set has the format ``kubernetes.core/v3``.
        The next run migrates an older one, after which earlier versions refuse it.
        Upgrade every controller that runs the set, or delete the record to go back.
      - k8s - the task fails if creating an object gives 409 although the object cannot
        be read. If you expect that of a kind, set ``failed_when``.
      - k8s - where documents are written in stages, the annotation ``argocd.argoproj.io/sync-wave``
        now orders them. To keep one wave, set the annotation ``kubernetes.core/wave``
        to ``"0"`` on those documents.
      - k8s lookup - unknown keywords, positional terms and an unknown ``cluster_info``
        are refused, and ``src`` reads the object of every document. Remove the argument
        that the message names, and keep one document in a file that is to give one
        object.
      - 'k8s, helm, helm_rollback - the default ``diff`` of several documents, a set
        or a release is a plan, as one text in ``diff.prepared``. If a playbook reads
        that ``diff``, set ``diff_format: json``. The diffs in ``result.results``
        stay.'
      - k8s, k8s_info - ``wait_fields`` and ``wait_condition`` ignore a status of
        an older generation, and ``wait_fields`` fails on a path that the kind does
        not have instead of reading it as 0. Correct the path that the message names.
      - k8s, k8s_info, k8s_json_patch, k8s_scale - ``wait`` also judges claims, ReplicaSets,
        APIServices, CRDs, the pods of ``OnDelete`` workloads, and any object by its
        ``observedGeneration`` and its ``Ready``, ``Reconciling`` and ``Stalled``
        conditions. If a later task provides what such an object needs, such as its
        operator, write both in one task with ``in_stages``, or name the kind in ``wait_skip_kinds``.
      - k8s, k8s_info, k8s_json_patch, k8s_scale - ``wait`` fails the task at once
        when a Job or a pod has failed, or when a Deployment has passed its progress
        deadline. Where a failed Job is acceptable, add ``failed_when`` and read its
        status from the result.
      - k8s, k8s_service - a deletion by name fails if the kind is namespaced and
        there is no namespace, where it reported success without looking. Set ``namespace``
        or ``use_context_namespace``.
      - 'k8s, k8s_service - a patch that the server finds invalid is no longer resent
        with whole lists replaced. Only what the definition names gives way, such
        as a port of the same name or ``value`` beside ``valueFrom``. If a task now
        fails and you mean to replace the lists, set ``merge_type: merge``, or use
        ``apply: true`` from the object''s creation on.'
      - 'k8s, k8s_service, k8s_config - ``state: present`` waits up to ``wait_timeout``
        for an object that is being deleted and then creates it, or else fails. To
        edit such an object, use ``state: patched``.'
      - k8s_config - a decimal number in ``literals`` is refused, because YAML reads
        ``1.10`` as ``1.1``. Put it in quotes.
      - 'k8s_cp - a copy reports a change only if the destination differs. Set ``changed_when:
        true`` if a handler must run after every copy.'
      - k8s_drain - the task waits up to 120 seconds for the pods to go even without
        ``delete_options.wait_timeout``, and fails if one is still there. Raise ``wait_timeout``
        for slow pods, or set ``wait_strict`` to false and no timeout to go on without
        waiting.
      - k8s_exec - with ``pod`` and without ``container``, the command runs in the
        container that the annotation ``kubectl.kubernetes.io/default-container``
        names, as with kubectl. Set ``container`` to keep using the first one.
      - k8s_info - ``wait`` fails if nothing matches in time, or if the kind is not
        served in time. For an object that is optional, add ``failed_when`` and test
        ``resources``.
      - k8s_info - a kind that several API groups serve is refused, where it gave
        an empty list. Set ``api_version``.
      - k8s_info, k8s lookup - a name or selectors that are given but empty are refused,
        where they listed the whole kind. To list it, leave them out, as with ``default(omit,
        true)``.
      - k8s_info, k8s lookup - selectors count beside a name, and a name without a
        namespace is looked for in all namespaces. Remove selectors that were meant
        to be ignored, and set ``namespace`` if the user may not list across the cluster.
      - k8s_log - ``label_selectors`` without a namespace fail if they match pods
        in several namespaces. Set ``namespace`` or ``all_pods``.
      - k8s_log - a workload's log comes only from pods that it owns. Use ``label_selectors``
        to read other pods with the same labels, and grant ``list`` on ``replicasets``
        to read a Deployment's log during a rollout.
      - k8s_rollback - a workload that has no earlier revision fails the task, as
        in kubectl, after the others have been rolled back. Where that is expected,
        check the ``history`` of ``k8s_rollout_info`` first.
      - k8s_rollback - the task fails if it finds no workload, or if a Deployment
        is paused. Resume it first with ``k8s_rollout``, or check with ``k8s_info``
        whether an optional workload exists.
      - k8s_run - a decimal number in ``env`` is refused, because YAML reads ``1.10``
        as ``1.1``. Put it in quotes.
      - k8s_run - the task fails if it cannot read the log, and keeps the Job. Grant
        ``get`` on ``pods/log``.
      - k8s_uri - a decimal number in ``headers`` is refused, because YAML reads ``1.10``
        as ``1.1``, and a boolean is sent as ``true`` or ``false``. Put the value
        in quotes to send other text.
      - k8s_scale - every definition is scaled, not only the first. Remove the documents
        that are not meant to be scaled.
      - k8s_scale - the task also waits if the object already has the requested number
        of replicas, and fails if they do not become ready. Set ``wait`` to false
        where the number alone matters.
      - k8s_scale, k8s_rollback - a task without a name needs a ``namespace``, or
        ``all_namespaces`` to pick from the whole cluster. With a name, the selectors
        must match too, so remove those that were meant to be ignored.
      - k8s_scale, k8s_rollback, k8s_drain - a blank selector is refused even beside
        a real one. Filter out blank items, as with ``select``.
      - k8s_service - ``src`` beside ``resource_definition`` is refused, where it
        was ignored. Leave out one of them.
      - k8s_service - several documents, or one of another kind, are refused, where
        only the first was used. Use ``k8s`` for them.
      - k8s_taint - ``replace`` removes the other taints even if no given taint is
        new, and an empty ``taints`` is then refused. List every taint that the node
        should keep; those that Kubernetes derives from the node's state stay.
      - k8s_uri - ``#`` in ``path`` begins a fragment, which is not sent. Write ``%23``
        for the character itself.
      - 'k8s_uri - in check mode, a request that finds no pod is ok with the status
        -1, and no longer skipped. Add ``when: not ansible_check_mode`` if the task''s
        ``until`` or ``failed_when`` needs a response.'
      - kubeconfig - an item without a name, an unknown or misspelt ``behavior`` and
        an empty ``dest`` are refused. Correct them, or leave them out.
      - kustomize lookup - a positional argument, an unknown keyword and an empty
        ``dir`` are refused, where the current directory was built. Give the directory
        as ``dir='...'``.
      - pods inventory - a blank selector is refused, instead of selecting all pods.
        Leave it out to list them all.
      bugfixes:
      - A 404 page from a gateway or proxy no longer counts as an object that does
        not exist. The task fails.
      - A credential plugin runs again after a login file has changed whose path holds
        a variable, as in ``AWS_SHARED_CREDENTIALS_FILE=$DIR/creds``.
      - An empty token file is refused, instead of making the request anonymous.
      - Manifests are read as kubectl reads them if they have several merge keys,
        a whole number such as ``2.0``, or JSON with a comment line or a trailing
        comma. A key such as ``1.10`` keeps its text.
      - With Helm 3.9 and several kubeconfig files, the first definition of a name
        applies, as in kubectl.
      - helm - ``drift`` sees a key that was added to a Service's selector, and leaves
        an injected ``caBundle`` alone.
      - helm - ``remote_src`` set to false also ships the files of ``set_values``.
      - helm - an install that was killed or has failed is repeated with its install
        hooks.
      - helm - check mode works when an earlier ``helm_repository`` task of the play
        adds the chart's repository.
      - helm - edits are deployed after ``atomic`` or a rollback has undone a deploy,
        in a subchart of a release that another tool made, in a file that a post-renderer
        reads, and when a patched copy gives way to the published chart.
      - helm - the diff is taken against the last deployed revision, as helm's upgrade
        is, and not against a failed one.
      - helm, helm_rollback - a deploy, uninstall or rollback that fails after it
        has altered the release reports ``changed``.
      - helm, helm_template - ``update_repo_cache`` fails only if the chart's own
        repository does not answer.
      - k8s - ``delete_all`` deletes ConfigMaps and Secrets also when ``append_hash``
        is set.
      - k8s - ``ignore_fields`` tells apart list items that share a key, such as one
        port over TCP and over UDP.
      - k8s - ``preflight`` honours ``retry_timeout``, and a check refuses two Services
        with one ``nodePort``.
      - k8s - ``prune`` deletes custom objects before their operator, and pods before
        their accounts and configuration.
      - k8s - ``prune`` no longer deletes a claim through its owner, an object that
        another set lists, or one that a later run has applied.
      - k8s - ``recreate``, and the move to server-side apply, keep the live values
        of ``ignore_fields``.
      - k8s - a PersistentVolumeClaim is awaited only when all documents are written,
        because it may need one of them.
      - k8s - a deletion in stages removes custom objects before the workloads that
        finalize them.
      - k8s - a manifest that was saved with ``kubectl get`` restores its object.
      - k8s - a set is no longer blocked by a forbidden namespace or an invalid name
        that an earlier run has recorded, and it no longer forgets a member that is
        still terminating or has a new UID.
      - k8s - check mode and ``preflight`` no longer refuse or hide what an earlier
        document of the task allows, such as a new field of a CRD, a higher limit
        or a new ServiceAccount.
      - k8s - check mode fails if the user may not write the record of the set.
      - k8s - server-side apply works without the ``kubernetes`` package.
      - k8s - the last-applied annotation holds non-Latin text unescaped, so that
        it fits. An escaped one causes no change.
      - k8s, k8s_info - ``ansible-doc`` shows the filter example of ``wait_fields``
        as it must be written.
      - k8s, k8s_info - a suspended Job, a paused Deployment, an edited ``OnDelete``
        DaemonSet and a pod that has succeeded no longer hold up a wait until its
        timeout.
      - k8s, k8s_info - an ``observedGeneration`` of -1 means that the controller
        has not seen the object, and a kind under ``k8s.io`` that a CRD defines is
        judged as a custom kind.
      - k8s, k8s_info - with ``wait_strict``, ``externalIPs`` count as the address
        of a load balancer.
      - k8s_config - a PEM file is stored without its byte order mark.
      - k8s_cp - a directory with an unreadable part, such as ``lost+found``, is copied
        without it. The task then fails and names it.
      - k8s_drain - a negative ``terminate_grace_period`` means each pod's own period,
        as for kubectl. It became one second.
      - k8s_exec, k8s_cp, k8s_uri - a Deployment's pods are found when it has adopted
        a ReplicaSet of another name.
      - k8s_metadata, k8s_rollout, k8s_rollback, k8s_scale - an object that another
        writer takes out of the selection while the task runs is left alone.
      - k8s_uri - the response's body is read only if it is returned, so a status
        check of a stream does not time out.
      minor_changes:
      - A module that runs as a process of its own, as over SSH, keeps the collection's
        bytecode in ``~/.ansible/kubernetes.core.*.bytecode`` and starts sooner. Set
        ``PYTHONDONTWRITEBYTECODE`` in the task's environment to leave no such file.
      - A manifest that cannot be parsed because of tabs, no-break spaces, a Markdown
        fence or a ``//`` comment says so.
      - A task on the controller that waits for more than ten seconds prints the cause
        on standard error whenever it changes, without ``-v``. Helm, drains, copies
        and ``k8s_run`` do so too.
      - A warning of the API server about a write ends with the name of its object.
      - Add the values ``plan`` and ``summary`` to ``diff_format``.
      - Tasks on the controller share their connections to the API server through
        one process that ends with the run. A credential plugin's token is held there,
        and no longer in a file.
      - The message of a failed wait names every object that is not ready, up to ten,
        counts the new pods of a rollout, names the container that holds up a pod,
        and gives the ``kubectl logs`` command for it.
      - The modules that wait for workloads have ``wait_log_lines``, which puts the
        last lines of that log in the message.
      - The recipes have an execution environment with helm, for AWX.
      - When the API server refuses a request, every module's failure has the HTTP
        status under ``error``.
      - ansible-lint checks the options of the collection's modules, and reports one
        that is mistyped.
      - helm - ``dependency_build`` fetches the subcharts that ``Chart.lock`` names.
      - helm - ``patches`` edits the rendered objects with strategic merge or JSON
        patches, on Helm 3 and 4.
      - helm - ``sensitive_values`` are deployed like other values, and shown in no
        result, diff, error or argument list.
      - helm - ``test`` runs the chart's tests after an install or an upgrade.
      - helm - an unchanged release from a repository needs no download and no render
        of the chart, and consecutive tasks share the repository's index.
      - helm, helm_rollback - a changed result says why in ``reason``.
      - helm, helm_rollback - a hook that fails is explained like a failed wait, with
        or without ``wait``.
      - k8s - ``prune`` keeps an object that is marked ``kubernetes.core/prune=disabled``,
        or as Flux, Argo CD or Helm mark it.
      - k8s - add ``all_namespaces``.
      - k8s - add ``prune.purge``, which names the kinds that may be deleted although
        they hold data. An uninstall that keeps something keeps its record of it,
        lists it in ``kept``, and warns once.
      - k8s - add ``restart_on_config_change``, which restarts a workload when a ConfigMap
        or Secret of the same task that its pods read has changed.
      - k8s - add waves. The annotation ``kubernetes.core/wave`` orders documents
        that are written in stages, and with ``wait`` a wave is ready before the next
        is written.
      - k8s - in check mode, the key ``unchecked`` says why the server could not judge
        a document.
      - k8s - after a task that changed nothing, an unchanged built-in object costs
        one round trip, because its patch is tried as a dry run while it is read.
      - k8s - unchanged documents are handled in parallel with every way to write,
        including server-side apply. Many objects of one kind are read with one list.
      - k8s lookup - accept ``name``, ``label_selectors`` and ``field_selectors``,
        as ``k8s_info`` spells them. They were ignored, and the lookup returned every
        object of the kind.
      - k8s, k8s_info - ``wait`` knows when a VolumeSnapshot and a Gateway are ready.
      - k8s_config - add ``wait_timeout``.
      - k8s_info - a failed wait returns the object that it names in ``resources``.
      - k8s_metadata, k8s_rollout - add ``all_namespaces``.
      - k8s_run - add ``follow``, which prints the log as it is written.
      - k8s_scale - a task for a Job or for several objects shows a diff in every
        format.
      - k8s_service - the namespace may come from the definition.
      - kubectl connection - the token and the password are marked as secret, so ansible-core
        2.22 masks them everywhere.
      release_summary: 'Tasks are right by default: one that does not reach its state
        fails, and an empty variable cannot widen a deletion. Right results stay the
        same, and each breaking change below says what to do. Sets have waves and
        ``purge``, Helm deploys every edit and many releases in one task, and a deploy
        shows a plan, its progress and the cause of a failure.'
      security_fixes:
      - A Secret's definition, ``content`` of k8s_cp and ``stdin`` of k8s_exec no
        longer appear in ``invocation`` or in the system log.
      - Returned Secrets and tokens are no longer printed at ``-v``, under ``failed_when``,
        or when ``until`` runs out.
      - SIGTERM and SIGHUP no longer leave a decrypted kubeconfig or a credential
        plugin's token in Ansible's temporary directory.
      - The Helm modules keep the values of a release's Secrets out of errors and
        out of Ansible's output.
      - The password of ``helm_pull``, and a password inside a URL, reach helm in
        a private file and not as an argument.
      - k8s - a failure no longer prints every object of the task, with the data of
        its ConfigMaps.
    fragments:
    - connection.yml
    - flow.yml
    - helm.yml
    - lead.yml
    - pods-review.yml
    - pods.yml
    - release.yml
    - sets.yml
    - waiting.yml
    - writes.yml
    modules:
    - description: Install, upgrade and remove several Helm releases, in order and
        in parallel
      name: helm_releases
      namespace: ''
    - description: Forward a local port to a Service, a workload or a pod
      name: k8s_port_forward
      namespace: ''
    release_date: '2026-12-31'
