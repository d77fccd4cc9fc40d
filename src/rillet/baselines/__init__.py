"""The tabular learners that AttenMLP's paper compares it with."""
