"""A document as files."""

from evenhand.reports.document import Document

render_files = Document.files
