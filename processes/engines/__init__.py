"""The compiled time loops: on the CPU, on a GPU, and backwards for the gradient."""
