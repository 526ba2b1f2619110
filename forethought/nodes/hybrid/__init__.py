"""Plans whose goal steps go to agents, or to the user's own graphs."""
