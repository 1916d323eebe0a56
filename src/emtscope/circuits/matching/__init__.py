"""Set simulated states against real samples, beside networks with shuffled signs."""
