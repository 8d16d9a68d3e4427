"""Plain text into beliefs: a model proposes statements, code checks them, and a person accepts them."""
