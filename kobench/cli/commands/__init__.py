"""Each module here has a `register(app)` and imports its heavy parts only when it runs."""
