"""How tables and figures look, what a notebook shows, and the report."""
