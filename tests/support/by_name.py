"""Runs several tasks in one playbook, and returns their results by name."""

from types import SimpleNamespace


def by_name(play, *, args=(), env=None, **tasks):
    return SimpleNamespace(**dict(zip(tasks, play(*tasks.values(), args=args, env=env))))
