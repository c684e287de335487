"""Results as people see them: overlays, the report and the table."""
