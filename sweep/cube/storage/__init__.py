"""Files by key, in a local folder, on S3 or in memory, and the lock on them."""
