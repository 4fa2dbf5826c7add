"""Self-contained HTML reports, and the figures and tables that they share."""
