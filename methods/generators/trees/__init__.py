"""A model of a table that draws one column after another, each from a tree over the columns before it."""
