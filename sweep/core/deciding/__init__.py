"""When a run stops, and its verdict. Each meaning of success is a `SuccessEvent`."""
