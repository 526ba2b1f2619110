"""The patterns' nodes: a folder for each family, with its routes and prompts."""
