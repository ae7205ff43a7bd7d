"""All that is particular to the reproduced papers."""
