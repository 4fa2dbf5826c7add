"""The dynamics as Lava processes, and the patches that Lava needs."""

from .patches.imports import adapt_lava_imports

adapt_lava_imports()
