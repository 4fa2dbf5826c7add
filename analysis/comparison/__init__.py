"""From several sources to an answer."""
