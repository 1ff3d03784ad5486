---
# A day of routine work on a small application. The playbook creates a namespace, and deletes it at the end.
- name: Operate the store
  hosts: localhost
  gather_facts: false
  vars:
    app_namespace: operate-demo
    app_image: localhost/busybox:1
    app_backup: "{{ lookup('ansible.builtin.env', 'TMPDIR', default='/tmp') }}/{{ app_namespace }}.tar"
    app_node_label: example.com/{{ app_namespace }}
  module_defaults:
    group/kubernetes.core.k8s:
      namespace: "{{ app_namespace }}"
  tasks:
    - name: Create the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ app_namespace }}"

    - name: Install the store
      kubernetes.core.k8s:
        template: store.yml.j2
        apply: true
        wait: true

    - name: Give it some data
      kubernetes.core.k8s_cp:
        kind: StatefulSet
        name: store
        content: "{{ {'orders': 3} | to_json }}"
        remote_path: /data/orders.json

    - name: Run a smoke test through the Service
      kubernetes.core.k8s_uri:
        name: store
        path: /orders.json

    - name: Back up the data
      kubernetes.core.k8s_exec:
        kind: StatefulSet
        name: store
        argv: [tar, -cf, "-", -C, /data, .]
        stdout_file: "{{ app_backup }}"
      register: backup

    - name: Lose the data
      kubernetes.core.k8s_exec:
        label_selectors: [app=store]
        all_pods: true
        argv: [rm, /data/orders.json]

    - name: Confirm that it is gone
      kubernetes.core.k8s_uri:
        name: store
        path: /orders.json
        status_code: [404]

    - name: Restore the backup
      kubernetes.core.k8s_exec:
        kind: StatefulSet
        name: store
        argv: [tar, -xf, "-", -C, /data]
        stdin_file: "{{ app_backup }}"

    - name: Read the restored data
      kubernetes.core.k8s_uri:
        name: store
        path: /orders.json
        return_content: true
      register: restored

    - name: Run the nightly report now
      kubernetes.core.k8s_run:
        from_cronjob: report
      register: report

    - name: Look at the server's process from a debug container
      kubernetes.core.k8s_run:
        target_pod: "{{ backup.pod }}"
        target_container: store
        image: "{{ app_image }}"
        argv: [cat, /proc/1/comm]
      register: process

    - name: Find the node that runs the store
      kubernetes.core.k8s_info:
        kind: Pod
        name: "{{ backup.pod }}"
      register: store

    - name: Label that node
      kubernetes.core.k8s_metadata:
        kind: Node
        name: "{{ store.resources[0].spec.nodeName }}"
        labels: "{{ {app_node_label: 'store'} }}"

    - name: Report
      ansible.builtin.debug:
        msg: "{{ (restored.content | from_json).orders }} orders restored; {{ report.log | trim }}; the server is {{ process.log | trim }}"

    - name: Remove the label from every node that has it
      kubernetes.core.k8s_metadata:
        kind: Node
        label_selectors: ["{{ app_node_label }}"]
        labels: "{{ {app_node_label: none} }}"

    - name: Delete the license, which its finalizer holds back
      kubernetes.core.k8s:
        kind: ConfigMap
        name: license
        state: absent

    - name: Remove the stuck finalizer
      kubernetes.core.k8s_metadata:
        kind: ConfigMap
        name: license
        remove_finalizers: [example.com/return-license]

    - name: Delete the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ app_namespace }}"
        state: absent

    - name: Wait until it is gone
      kubernetes.core.k8s_info:
        kind: Namespace
        name: "{{ app_namespace }}"
        wait: true
        wait_state: absent
