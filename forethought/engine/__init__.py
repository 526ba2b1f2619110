"""What all nodes stand on: the node adapter, the options, the conversation, jobs and the report."""
