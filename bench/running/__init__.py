"""From a study to stored results: the plan, the engines and the worker."""
