"""From a user's file or DataFrame to a Dataset."""
