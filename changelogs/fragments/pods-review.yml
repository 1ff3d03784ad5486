breaking_changes:
  - k8s_run - a decimal number in ``env`` is refused, because YAML reads ``1.10`` as ``1.1``. Put it in quotes.
