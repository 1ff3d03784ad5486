"""`python launcher.py PAYLOADS ansible-playbook ARGUMENT...` runs that program, without work that no test depends on.

The process searches for garbage neither while it runs nor at its exit, and takes the payloads of modules from the
directory PAYLOADS, in which earlier runs have built them.
"""

import atexit
import gc
import os
import runpy
import sys

gc.disable()
atexit.register(gc.freeze)
_launcher, payloads, *sys.argv = sys.argv
del sys.path[0]

import ansible.cli  # noqa: E402

os.symlink(payloads, os.path.join(ansible.cli.C.DEFAULT_LOCAL_TMP, "ansiballz_cache"))
runpy.run_path(sys.argv[0], run_name="__main__")
