"""`_runtime` comes first, so that a module's process loads the files of this package through its importer."""

from .. import _runtime  # noqa: F401  # pylint: disable=unused-import
