"""What users read: text pages, exports and the report."""
