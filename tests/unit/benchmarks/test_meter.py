import subprocess
import sys

from benchmarks.meter import metered


def test_figures_are_the_commands_own(tmp_path):
    ballast = b"x" * (200 * 2**20)
    script = "import sys, time; held = b'x' * (60 * 2**20); time.sleep(0.3); sys.exit(3)"
    done = subprocess.run(metered([sys.executable, "-c", script], tmp_path / "figures"), check=False)
    seconds, cpu_seconds, megabytes = map(float, (tmp_path / "figures").read_text().split())
    assert done.returncode == 3
    assert 0 < cpu_seconds < seconds - 0.25
    assert 60 < megabytes < len(ballast) / 2**20 / 2
