"""Ranked search over a folder of text, Markdown, HTML, PDF and Word files."""
