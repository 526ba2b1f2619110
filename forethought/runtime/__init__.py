"""What the two doors and the scheduler stand on: waiting, budgets and durable tasks."""
