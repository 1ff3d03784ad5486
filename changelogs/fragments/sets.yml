breaking_changes:
  - k8s - the record of a ``prune`` set has the format ``kubernetes.core/v3``. The next run migrates an older one, after
    which earlier versions refuse it. Upgrade every controller that runs the set, or delete the record to go back.
  - k8s - ``prune`` keeps an object if the user may not list what would be deleted with it. Grant ``list`` on
    ``persistentvolumeclaims``, and for cluster-scoped members also on ``persistentvolumes``, ``namespaces`` and
    ``customresourcedefinitions``.
  - k8s - a run of a set that a later run has overtaken fails, where it warned. Run it again if its documents should count.
  - k8s - a ``loop`` in which two items name the same ``prune`` set fails instead of deleting. Give the documents to one task as a list,
    or each item a set of its own.
  - k8s - ``state=absent`` with ``prune`` is refused if the task has ``name``, or documents that name only a part of the
    set. Leave them out to uninstall the set, or leave out ``prune`` to delete only them.
  - k8s - ``prune`` waits for each stage of a removal but the last, even without ``wait``, and fails if that takes longer
    than ``wait_timeout``. Raise the timeout for pods or finalizers that are slow to end.
  - k8s - ``recreate`` refuses an object that owns a claim, at any depth, and so needs the same ``list`` rights as
    ``prune``. Grant them, or set ``delete_options.propagationPolicy`` to ``Orphan``.
minor_changes:
  - k8s - add ``prune.purge``, which names the kinds that may be deleted although they hold data. An uninstall that keeps
    something keeps its record of it, lists it in ``kept``, and warns once.
  - k8s - ``prune`` keeps an object that is marked ``kubernetes.core/prune=disabled``, or as Flux, Argo CD or Helm mark it.
bugfixes:
  - k8s - ``prune`` no longer deletes a claim through its owner, an object that another set lists, or one that a later run
    has applied.
  - k8s - ``prune`` deletes custom objects before their operator, and pods before their accounts and configuration.
  - k8s - a set is no longer blocked by a forbidden namespace or an invalid name that an earlier run has recorded, and it
    no longer forgets a member that is still terminating or has a new UID.
  - k8s - check mode fails if the user may not write the record of the set.
