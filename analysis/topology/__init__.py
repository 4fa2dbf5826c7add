"""Persistent homology: cross-barcodes, RTD and persistence diagrams."""
