"""The nodes that every pattern is wired from, and the routes between them."""
