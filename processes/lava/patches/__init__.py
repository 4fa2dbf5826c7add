"""Every change that this package makes to Lava's behaviour."""
