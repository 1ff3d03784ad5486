"""Runs the workloads on this collection, on the reference and on their peers, and updates docs/performance.md."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from devel import cluster as clusters

from . import report
from .bench import Bench
from .releases import releases
from .workloads import WORKLOADS as _OTHERS

# The last of the others leaves 300 CRDs behind, which would slow helm down.
WORKLOADS = {"releases": releases, **_OTHERS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", nargs="*", help=f"only these: {', '.join(WORKLOADS)}")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--earlier", metavar="COMMIT", help="also time this commit, and print that beside each row")
    options = parser.parse_args()
    rows = []
    with clusters.running() as cluster, tempfile.TemporaryDirectory() as directory:
        if cluster.why_no_pods:
            raise SystemExit(f"The benchmark needs running pods, and {cluster.why_no_pods}.")
        bench = Bench(cluster, Path(directory), options.runs, options.earlier)
        for name in options.workload or WORKLOADS:
            for row in WORKLOADS[name](bench):
                rows.append(row)
                print(report.line(row), flush=True)
    report.publish(rows, options.runs)


main()
