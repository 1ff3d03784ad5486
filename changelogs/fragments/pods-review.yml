breaking_changes:
  - k8s_run - a decimal number in ``env`` is refused, because YAML reads ``1.10`` as ``1.1``. Put it in quotes.
  - k8s_rollback - a workload that has no earlier revision fails the task, as in kubectl, after the others have been
    rolled back. Where that is expected, check the ``history`` of ``k8s_rollout_info`` first.
