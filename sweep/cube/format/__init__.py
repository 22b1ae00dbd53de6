"""Format 1: how the cube's variables are laid out in those files, and how to check them."""
