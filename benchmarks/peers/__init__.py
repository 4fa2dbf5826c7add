"""Peers that run in an environment of their own, so these modules never import lava_rsnn."""
