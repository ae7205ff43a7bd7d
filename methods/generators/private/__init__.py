"""Learning a table under differential privacy: the gate to the real rows, and what is built from its answers."""
