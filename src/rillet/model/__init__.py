"""What all of rillet's learners have in common: their face, their names and their files."""
