"""Korean text as it is read aloud. `reader` holds the order of the rules."""
