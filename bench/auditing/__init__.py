"""``evenhand audit``: measuring decisions that a user already has."""
