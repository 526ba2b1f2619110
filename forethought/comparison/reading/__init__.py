"""Task files, as people save them."""
