"""The command line, papermill and the report."""
