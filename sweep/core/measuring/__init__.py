"""What a run reports: the diagnostics, and the outcome that a sweep stores."""
