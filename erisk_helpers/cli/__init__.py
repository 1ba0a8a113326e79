"""The `erisk` command, and papermill."""
