"""The rules of the product as pure functions, with no Django and no I/O."""
