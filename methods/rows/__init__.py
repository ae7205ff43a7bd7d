"""What methods do with rows, whatever the method: read them, weight them and draw for them."""
