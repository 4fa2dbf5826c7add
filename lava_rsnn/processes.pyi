from processes import *  # noqa: F403
