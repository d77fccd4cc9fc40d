"""Answering the rows of a stream as they come, and keeping a model that learns from them."""
