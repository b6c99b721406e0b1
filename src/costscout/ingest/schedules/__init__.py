"""Reading price schedules. Each gives price sets, from which the cost baseline and the item documents are made."""
