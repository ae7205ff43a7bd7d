"""Plain text as LaTeX, Markdown, HTML, CSV and terminal output."""
