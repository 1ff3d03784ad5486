#!/usr/bin/env bash
# Runs Ansible's quick checks, with `sanity [ARGUMENT...]` its slow ones, or with `docs DIR` builds the plugin reference.
# The tools need a real copy of the collection, outside any git work tree.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
copy=$work/ansible_collections/kubernetes/core
mkdir -p "$copy"
tar -C "$checkout" -c --exclude='./.[a-z]*' --exclude=./build --exclude=__pycache__ . | tar -C "$copy" -x
cd "$copy"
export ANSIBLE_COLLECTIONS_PATH=$work ANSIBLE_COLLECTIONS_SCAN_SYS_PATH=false ANSIBLE_HOME=$work/home LC_ALL=C.UTF-8
exec </dev/null

if [[ ${1:-} == docs ]]; then
  rm -rf "$2" && mkdir -p -m 755 "$2"
  antsibull-docs collection --use-current --squash-hierarchy --fail-on-error --dest-dir "$2" kubernetes.core
  exit
fi

python_version=$(python -c 'import sys; print(*sys.version_info[:2], sep=".")')

if [[ ${1:-} == sanity ]]; then
  # ansible-test keeps a virtual environment for each test in its home.
  home=$(python -c 'from devel.workspace import CACHE; print(CACHE / "sanity")')
  mkdir -p "$home/.ansible/test/cache"
  pip_version=$(python -c 'from types import SimpleNamespace as Python
from ansible_test._internal.python_requirements import get_venv_packages
print(get_venv_packages(Python(version=""))["pip"].replace(".", "_"))')
  cp devel/get_pip.py "$home/.ansible/test/cache/get_pip_$pip_version.py"
  # Without this file, pylint cannot follow the relative imports that leave a package of module_utils.
  touch plugins/module_utils/__init__.py
  HOME=$home ansible-test sanity --local --python "$python_version" \
    --test validate-modules --test import --test pylint "${@:2}" plugins/
  exit
fi

antsibull-docs lint-collection-docs --plugin-docs .
antsibull-changelog lint
antsibull-changelog lint-changelog-yaml changelogs/changelog.yaml
ansible-lint --offline --profile production --exclude examples/charts -- examples
tests=(action-plugin-docs compile empty-init line-endings no-assert no-illegal-filenames no-smart-quotes shebang symlinks)
ansible-test sanity --local --python "$python_version" "${tests[@]/#/--test=}" plugins/
