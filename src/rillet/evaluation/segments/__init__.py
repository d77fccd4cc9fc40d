"""The protocol of AttenMLP's paper: train and test on one segment of the stream at a time."""
