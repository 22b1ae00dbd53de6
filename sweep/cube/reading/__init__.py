"""From a store, or a copy of one, to a cube."""
