"""What a network does whatever its parameters: its Boolean steady states, its influence matrix and its teams."""
