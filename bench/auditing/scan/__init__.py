"""``--scan``: finding the subgroups that are treated worst on some people, and confirming them on the others."""
