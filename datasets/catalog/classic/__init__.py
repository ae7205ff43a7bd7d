"""Adult, German Credit and COMPAS, which ship with the package."""
