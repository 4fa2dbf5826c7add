"""A recurrent network, read as five layers."""
