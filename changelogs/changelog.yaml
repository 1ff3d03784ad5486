---
ancestor: null
releases:
  6.7.0:
    release_date: "2026-12-25"
    changes:
      release_summary: >-
        An independent implementation that replaces kubernetes.core 6.6.0. Playbooks need no change;
        ``docs/differences.md`` lists where a result differs.
      major_changes:
        - On a local connection, modules run inside Ansible's worker, which makes most tasks many times faster.
        - helm - changes are detected, and shown with ``--diff``, without the helm-diff plugin.
        - Waits use a watch, and a failed wait gives the pods' reasons and the latest warning events.
      minor_changes:
        - k8s - new options ``prune``, ``concurrency``, ``recursive``, ``recreate``, ``field_validation`` and
          ``subresource``, and ``src`` may be a directory.
        - k8s, k8s_info - new options ``wait_fields`` and ``wait_strict``; the latter also for k8s_drain.
        - k8s_info, k8s_json_patch - new option ``subresource``.
        - k8s_exec - new options ``argv``, ``stdin`` and ``timeout``, and output as base64.
        - k8s_rollback - new option ``to_revision``, and StatefulSets can be rolled back.
        - All k8s modules - new options ``request_timeout`` and ``use_context_namespace``.
      security_fixes:
        - Credentials stay out of results and logs, and the values of Secrets out of diffs and errors.
        - A name such as ``..`` is refused, rather than becoming part of the request's path.
        - Impersonation applies to k8s_exec and k8s_cp, and ``api_key`` replaces the kubeconfig's token.
      bugfixes:
        - Busy servers and broken connections are retried, and tasks that change one object at once lose no update.
        - k8s - a rejected patch is not retried in a way that drops containers, and ``state=absent`` honours
          ``label_selectors``.
        - k8s_exec - the command is not run in check mode.
    modules:
      - name: k8s_config
        description: Build a ConfigMap or Secret from files and literals.
        namespace: ""
      - name: k8s_rollout
        description: Restart, pause or resume a workload's rollout.
        namespace: ""
      - name: k8s_rollout_info
        description: Read the status and history of a workload's rollout.
        namespace: ""
    plugins:
      inventory:
        - name: pods
          description: Running pods as hosts.
          namespace: null
