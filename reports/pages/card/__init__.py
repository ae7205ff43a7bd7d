"""The card of a model that is put to work."""
