"""What past bids say about a rate: the model, its intervals, its totals and its backtest."""
