"""One module for each format. Each returns what its file says, and settles nothing."""
