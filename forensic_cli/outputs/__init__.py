"""Results as people see them: the report and the table."""
