"""An audit's values, and their forms as findings, tables, figures, JSON and a page."""
