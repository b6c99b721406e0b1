"""Price schedules into price sets, from which a cost baseline and quotable item texts are made."""
