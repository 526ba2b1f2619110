"""The plan library. Private: import `PlanLibrary` from `forethought`."""
