"""Read, list and write the files in one folder."""
