"""One module for each kind of step. Each module here is found and used by its `KIND`."""
