"""The built-in methods, one module each. Every module here is loaded by the registry."""
