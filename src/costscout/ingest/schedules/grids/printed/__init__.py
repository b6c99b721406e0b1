"""Printed pages into grids, from where their words stand and where their lines are ruled."""
