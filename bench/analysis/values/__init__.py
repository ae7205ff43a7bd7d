"""Every value in ``results.csv``, from stored predictions, with the interval of its mean over seeds."""
