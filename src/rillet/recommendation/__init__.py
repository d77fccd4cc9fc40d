"""Choosing a learner for a stream and a budget."""
