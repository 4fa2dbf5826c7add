"""The dynamics as Lava processes. Importing any of them loads Lava."""

from ..lava_imports import import_lava

import_lava()
