breaking_changes:
  - k8s - a deletion by ``label_selectors`` or ``delete_all`` fails if the kind is namespaced and ``namespace`` is
    missing or empty. Set ``namespace``, or set ``all_namespaces`` to delete in the whole cluster.
  - k8s, k8s_service - a deletion by name fails if the kind is namespaced and there is no namespace, where it reported
    success without looking. Set ``namespace`` or ``use_context_namespace``.
  - k8s - a blank or malformed item of ``label_selectors`` is refused. So is a deletion with an empty ``name`` and no
    selector, and ``delete_all`` with an empty definition or empty selectors. Leave the option out, as with
    ``default(omit, true)``, or skip the task with ``when``.
  - k8s - a deletion propagates in the background, as with kubectl, so the pods of a Job or ReplicationController go
    with it. Set ``delete_options.propagationPolicy`` to ``Orphan`` to keep them.
  - k8s - ``state=patched`` fails for a document without a name, where it patched nothing. List the objects with
    ``k8s_info`` and loop over them.
  - k8s - a task that fails no longer returns ``result.results`` with its other objects. Read their names in
    ``changed_objects``, or set ``continue_on_error`` to get an entry for each document.
  - k8s - where documents are written in stages, the annotation ``argocd.argoproj.io/sync-wave`` now orders them. To keep
    one wave, set the annotation ``kubernetes.core/wave`` to ``"0"`` on those documents.
  - k8s_service - several documents, or one of another kind, are refused, where only the first was used. Use ``k8s`` for
    them.
minor_changes:
  - k8s - add ``all_namespaces``.
  - k8s - add waves. The annotation ``kubernetes.core/wave`` orders documents that are written in stages, and with
    ``wait`` a wave is ready before the next is written.
  - k8s - add ``restart_on_config_change``, which restarts a workload when a ConfigMap or Secret of the same task that
    its pods read has changed.
  - k8s - in check mode, the key ``unchecked`` says why the server could not judge a document.
  - k8s - unchanged documents are handled in parallel with every way to write, including server-side apply. Many objects
    of one kind are read with one list.
  - k8s_service - the namespace may come from the definition.
bugfixes:
  - k8s - check mode and ``preflight`` no longer refuse or hide what an earlier document of the task allows, such as a
    new field of a CRD, a higher limit or a new ServiceAccount.
  - k8s - ``preflight`` honours ``retry_timeout``, and a check refuses two Services with one ``nodePort``.
  - k8s - a PersistentVolumeClaim is awaited only when all documents are written, because it may need one of them.
  - k8s - a deletion in stages removes custom objects before the workloads that finalize them.
security_fixes:
  - k8s - a failure no longer prints every object of the task, with the data of its ConfigMaps.
