"""`_runtime` comes first, so that a module's process loads the files of this package through its importer."""

from .. import _runtime as _runtime
