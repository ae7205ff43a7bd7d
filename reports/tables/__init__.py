"""From results to tables of plain text."""
