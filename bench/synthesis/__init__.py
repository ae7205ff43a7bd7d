"""``evenhand generate``: synthetic tables to hand out."""
