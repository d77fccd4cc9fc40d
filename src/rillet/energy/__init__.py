"""Energy, from hardware counters or from CPU time."""
