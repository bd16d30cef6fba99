"""Runs plans: their steps, the replicas that share the work, priorities and cancelling."""
