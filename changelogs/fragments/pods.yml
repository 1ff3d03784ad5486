breaking_changes:
  - >-
    Ansible no longer prints the values of a Secret that a task returns; the registered result still has them. Before
    ansible-core 2.22, callbacks get such a result censored. Set ``no_log: false`` on a task whose result must be shown.
  - >-
    k8s_exec - with ``pod`` and without ``container``, the command runs in the container that the annotation
    ``kubectl.kubernetes.io/default-container`` names, as with kubectl. Set ``container`` to keep using the first one.
  - >-
    k8s_cp - a copy reports a change only if the destination differs. Set ``changed_when: true`` if a handler must run
    after every copy.
  - >-
    k8s_log - a workload's log comes only from pods that it owns. Use ``label_selectors`` to read other pods with the same
    labels, and grant ``list`` on ``replicasets`` to read a Deployment's log during a rollout.
  - >-
    k8s_log - ``label_selectors`` without a namespace fail if they match pods in several namespaces. Set ``namespace`` or
    ``all_pods``.
  - >-
    k8s_run - the task fails if it cannot read the log, and keeps the Job. Grant ``get`` on ``pods/log``.
  - >-
    k8s_uri - ``#`` in ``path`` begins a fragment, which is not sent. Write ``%23`` for the character itself.
  - >-
    k8s_uri - in check mode, a request that finds no pod is ok with the status -1, and no longer skipped. Add
    ``when: not ansible_check_mode`` if the task's ``until`` or ``failed_when`` needs a response.
minor_changes:
  - ansible-lint checks the options of the collection's modules, and reports one that is mistyped.
bugfixes:
  - k8s_cp - a directory with an unreadable part, such as ``lost+found``, is copied without it. The task then fails and names it.
  - k8s_exec, k8s_cp, k8s_uri - a Deployment's pods are found when it has adopted a ReplicaSet of another name.
  - k8s_uri - the response's body is read only if it is returned, so a status check of a stream does not time out.
security_fixes:
  - Returned Secrets and tokens are no longer printed at ``-v``, under ``failed_when``, or when ``until`` runs out.
  - A Secret's definition, ``content`` of k8s_cp and ``stdin`` of k8s_exec no longer appear in ``invocation`` or in the system log.
  - SIGTERM and SIGHUP no longer leave a decrypted kubeconfig or a credential plugin's token in Ansible's temporary directory.
