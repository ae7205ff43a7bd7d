"""Methods that train the network of the classifier ``mlp``, and differ only in their fairness term."""
