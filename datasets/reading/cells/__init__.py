"""From the cells of one column to numbers, dates or categories."""
