"""`kobench measure`: how well the checks and the agents do on a source that people have translated."""
