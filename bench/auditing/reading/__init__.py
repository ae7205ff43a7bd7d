"""From a user's table and options to the rows of an audit."""
