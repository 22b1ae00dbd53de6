"""How a run advances. Each method is a `Stepper`, and `methods` lists them."""
