breaking_changes:
  - >-
    k8s, k8s_service - a patch that the server finds invalid is no longer resent with whole lists replaced. Only what the
    definition names gives way, such as a port of the same name or ``value`` beside ``valueFrom``. If a task now fails and
    you mean to replace the lists, set ``merge_type: merge``, or use ``apply: true`` from the object's creation on.
  - >-
    k8s - ``append_hash`` and the filter ``k8s_config_resource_name`` count ``stringData`` and ``binaryData``, so an object
    that has them gets a new name once. Take its name from the result or the filter, and delete the old object by its
    full name. Names of objects with only ``data`` stay.
  - >-
    k8s - ``apply`` removes a key that was dropped from a Secret's ``stringData``. To keep such a key, list it in
    ``ignore_fields`` as ``data.KEY``.
  - >-
    k8s - ``apply`` stores no value for a null, where it stored an empty one until the next run. Write ``""`` for an empty
    value.
  - >-
    k8s, k8s_service, k8s_config - ``state: present`` waits up to ``wait_timeout`` for an object that is being deleted and
    then creates it, or else fails. To edit such an object, use ``state: patched``.
  - >-
    k8s - the task fails if creating an object gives 409 although the object cannot be read. If you expect that of a
    kind, set ``failed_when``.
  - >-
    A manifest with ``kind`` or ``metadata`` twice at its top level is refused. Put a line with ``---`` between the two
    documents.
  - >-
    A write that is computed from the live object fails after 40 conflicts in a row, and is never sent unguarded. Retry
    the task with ``until`` if other writers change the object that often.
  - >-
    k8s_config - a decimal number in ``literals`` is refused, because YAML reads ``1.10`` as ``1.1``. Put it in quotes.
  - >-
    kustomize lookup - a positional argument, an unknown keyword and an empty ``dir`` are refused, where the current
    directory was built. Give the directory as ``dir='...'``.
  - >-
    k8s, helm, helm_rollback - the default ``diff`` of several documents, a set or a release is a plan, as one text in
    ``diff.prepared``. If a playbook reads that ``diff``, set ``diff_format: json``. The diffs in ``result.results`` stay.
  - >-
    One file, URL or string may hold at most 1,000,000 keys and values, and 32 MiB with its aliases expanded. Split a
    larger one into the files of a directory.
  - k8s_service - ``src`` beside ``resource_definition`` is refused, where it was ignored. Leave out one of them.
minor_changes:
  - Add the values ``plan`` and ``summary`` to ``diff_format``.
  - A manifest that cannot be parsed because of tabs, no-break spaces, a Markdown fence or a ``//`` comment says so.
  - k8s_config - add ``wait_timeout``.
bugfixes:
  - k8s - ``delete_all`` deletes ConfigMaps and Secrets also when ``append_hash`` is set.
  - k8s - server-side apply works without the ``kubernetes`` package.
  - k8s - the last-applied annotation holds non-Latin text unescaped, so that it fits. An escaped one causes no change.
  - k8s - a manifest that was saved with ``kubectl get`` restores its object.
  - k8s - ``recreate``, and the move to server-side apply, keep the live values of ``ignore_fields``.
  - k8s - ``ignore_fields`` tells apart list items that share a key, such as one port over TCP and over UDP.
  - >-
    Manifests are read as kubectl reads them if they have several merge keys, a whole number such as ``2.0``, or JSON with
    a comment line or a trailing comma. A key such as ``1.10`` keeps its text.
  - k8s_config - a PEM file is stored without its byte order mark.
