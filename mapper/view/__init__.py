"""Pictures, data frames and pages that show a result."""
