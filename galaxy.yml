---
namespace: kubernetes
name: core
version: 6.9.0
description: Kubernetes and Helm for Ansible. An independent implementation that replaces kubernetes.core 6.6.0.
readme: README.md
authors:
  - kubernetes.core contributors
license:
  - GPL-3.0-or-later
tags: [kubernetes, k8s, helm, cloud, infrastructure]
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*/__pycache__"
  - CONTRIBUTING.md
  - Makefile
  - benchmarks
  - build
  - devel
  - pyproject.toml
  - tests
  - tox.ini
