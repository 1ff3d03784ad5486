---
minor_changes:
  - k8s_info - the new option ``wait_state=absent`` waits until nothing matches, and ``wait_count`` waits for a number
    of objects.
  - k8s, k8s_info - an item of ``wait_fields`` may have ``one_of``, ``not_value``, ``min``, ``max``, ``regex`` or
    ``equals_path``, and a missing count is 0. The new option ``wait_fail_fields`` ends a wait as soon as a field shows
    a failure.
  - k8s_rollout - the new options ``label_selectors`` and ``field_selectors`` select several workloads.
  - k8s_rollback - the new option ``wait`` waits until the rollout is complete.
  - k8s_config - ``state=absent`` deletes the object, and the new option ``generate`` creates a random value once and
    keeps it.
  - The new module ``k8s_metadata`` sets labels and annotations, and removes named finalizers.
  - The new module ``k8s_certificate`` approves or denies certificate signing requests.
  - The new filter ``k8s_secret_data`` decodes the values of a Secret.
bugfixes:
  - k8s - with ``wait_strict``, applying the earlier template of a Deployment after a failed rollout no longer fails
    because of the progress deadline of that failed rollout.
