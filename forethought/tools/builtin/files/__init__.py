"""Read, list and write the files in one folder."""

from forethought.tools.builtin.files.tools import create_file_tools

__all__ = ["create_file_tools"]
