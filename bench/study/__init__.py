"""The study file, its checks and the bundled studies."""
