"""Adult, German Credit and COMPAS, which ship with the package, and the encodings that two papers give them."""
