breaking_changes:
  - Connecting - ``api_key`` and the connection's token replace the kubeconfig's whole user, with its client certificate
    and impersonation. Give the token the rights that the task needs, and set ``client_cert`` and ``client_key`` or
    ``impersonate_user`` if you need them beside it.
  - Connecting - in a pod, ``KUBECONFIG`` and ``~/.kube/config`` come before the service account. Set ``KUBECONFIG`` to
    ``/dev/null`` for tasks that are to use the service account.
  - Connecting - of several kubeconfig files, the first sets the current context. Reorder the files, or set ``context``.
  - Connecting - a kubeconfig's ``tokenFile`` comes before its ``token``, and a file with two different entries of the
    name in use is refused. Remove the one that you do not mean.
  - Connecting - ``ca_cert`` is verified even if the kubeconfig has ``insecure-skip-tls-verify``. Correct ``ca_cert``, or
    set ``validate_certs`` to false.
  - Connecting - with ``host``, the kubeconfig's ``tls-server-name`` does not apply, and the credentials for an
    ``https://`` server are not sent to an ``http://`` host. To keep either, put the address in the kubeconfig's
    ``server`` instead.
  - Connecting - proxy variables follow kubectl's rules, whichever version of the ``kubernetes`` package is installed.
    Set ``proxy`` where you relied on ``ALL_PROXY`` or on a proxy for loopback, and ``no_proxy`` to bypass a proxy.
  - Connecting - a credential plugin runs in the working directory, not in the kubeconfig's, and its failure always fails
    the task. Make relative paths in its ``args`` and ``env`` absolute, and remove a plugin that is not needed.
  - Connecting - ``impersonate_user`` keeps the kubeconfig's ``as-groups``, as ``kubectl --as`` does. Set
    ``impersonate_groups`` to replace them.
  - Connecting - a task can run on the fast path although the controller's Python lacks the ``kubernetes`` package. For
    an ``auth-provider``, install the package there, or set ``ansible_python_interpreter`` to a Python that has it.
  - helm, helm_info, helm_rollback, kubectl connection - all ``K8S_AUTH_`` variables for the cluster, the user and the
    proxy apply, such as ``K8S_AUTH_IMPERSONATE_USER``. Unset those that are meant only for the ``k8s`` modules.
  - helm, helm_info, helm_rollback - an empty ``context`` or ``host`` is refused, and so is ``api_key`` for an
    ``http://`` server, to which helm does not send it. Leave the option out, as with ``default(omit, true)``.
  - helm - plugins and post-renderers see a kubeconfig that holds only the chosen context. One that needs another
    context has to name its kubeconfig itself.
  - kubeconfig - an item without a name, an unknown or misspelt ``behavior`` and an empty ``dest`` are refused. Correct them, or
    leave them out.
  - Connecting - an empty ``kubeconfig`` or ``api_key`` counts as not given, so its ``K8S_AUTH_`` variable applies. Unset
    the variable if the task is not to use it.
  - pods inventory - a blank selector is refused, instead of selecting all pods. Leave it out to list them all.
minor_changes:
  - Tasks on the controller share their connections to the API server through one process that ends with the run. A
    credential plugin's token is held there, and no longer in a file.
  - When the API server refuses a request, every module's failure has the HTTP status under ``error``.
  - kubectl connection - the token and the password are marked as secret, so ansible-core 2.22 masks them everywhere.
bugfixes:
  - A 404 page from a gateway or proxy no longer counts as an object that does not exist. The task fails.
  - A credential plugin runs again after a login file has changed whose path holds a variable, as in
    ``AWS_SHARED_CREDENTIALS_FILE=$DIR/creds``.
  - An empty token file is refused, instead of making the request anonymous.
  - With Helm 3.9 and several kubeconfig files, the first definition of a name applies, as in kubectl.
