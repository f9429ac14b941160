"""Records, storage and scheduling that everything else builds on."""
