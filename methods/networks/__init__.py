"""The torch parts that methods share."""
