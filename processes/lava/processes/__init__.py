"""The dynamics as Lava processes. Importing any of them loads Lava."""

from ..patches.imports import import_lava

import_lava()
