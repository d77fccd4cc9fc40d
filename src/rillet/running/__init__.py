"""The one loop that takes every command's rows through its learners."""
