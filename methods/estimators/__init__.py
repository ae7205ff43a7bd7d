"""Working with any scikit-learn classifier: what it is made of, which input it takes and how to train it."""
