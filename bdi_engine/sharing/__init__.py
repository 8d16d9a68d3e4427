"""One store shared between processes: snapshots for those who read, and turns for those who write."""
