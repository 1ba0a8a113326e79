"""Readers and writers. A student never needs to open these."""
