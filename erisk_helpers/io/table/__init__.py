"""Tables with one row a writing, as a file or a DataFrame."""
