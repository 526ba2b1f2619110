"""What model calls, tool calls and the scheduler stand on: waiting, budgets and durable tasks."""
