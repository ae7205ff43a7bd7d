"""From a file, in any format that is read, to its cells."""
