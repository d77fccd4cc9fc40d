"""Learners, their protocol and their registry."""
