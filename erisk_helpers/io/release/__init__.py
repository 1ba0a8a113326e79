"""eRisk releases of any year, as a folder or a zip."""
