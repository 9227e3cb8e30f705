"""One module for each kind of seat; `base.Backend` is what they have in common."""
