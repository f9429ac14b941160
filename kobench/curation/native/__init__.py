"""Questions about native recordings, written by rule or by agent."""
