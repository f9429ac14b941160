"""Running local models on Ray. Workers get bytes and return values; only the driver touches the disk."""
