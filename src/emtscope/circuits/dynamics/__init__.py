"""How a network's models move: time courses, limit cycles, noise, and the response to a signal."""
