"""Runs examples/deploy.yml twice on a throwaway cluster."""

from __future__ import annotations

import contextlib
import subprocess
import sys

from . import cluster as clusters
from .workspace import CHECKOUT, isolated_environment


def main() -> int:
    print("Starting a throwaway cluster. Your own kubeconfig is neither read nor changed.", flush=True)
    with clusters.running() as cluster:
        environment = isolated_environment(cluster.directory, cluster.kubeconfig)
        command = ["ansible-playbook", str(CHECKOUT / "examples/deploy.yml")]
        if cluster.why_no_pods:
            print(f"No pods can run here, because {cluster.why_no_pods}. So the playbook does not wait for them.")
            command += ["--extra-vars", "app_wait=false"]
        for title in ("First run: everything is created.", "Second run: nothing should change."):
            print(f"\n{title}", flush=True)
            done = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            print(done.stdout.decode(), end="", flush=True)
            if done.returncode:
                return done.returncode
    print("The cluster is gone again.")
    return 0 if b"changed=0" in done.stdout else 1


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        sys.exit(main())
    sys.exit(130)
