---
minor_changes:
  - k8s_exec, k8s_cp - the new options ``kind`` and ``name``, or ``label_selectors``, choose a ready pod of a workload's
    current revision, and the result names it in ``pod``.
  - k8s_exec, k8s_log - the new option ``all_pods`` runs the command in every pod, or reads every pod's log, and returns
    ``pods``.
  - k8s_exec - the new options ``stdin_file`` and ``stdout_file`` stream a file in constant memory. A command that fails
    leaves the old output file in place.
  - k8s_run - new module, which runs an image, a Job, a CronJob's template or a debug container once, and returns its
    exit code and log.
  - k8s_uri - new module, which sends an HTTP request to a Service, a workload or a pod through a port forward.
