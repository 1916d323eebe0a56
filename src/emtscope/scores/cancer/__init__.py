"""The cancer cells' own EMT state, estimated from one bulk sample that also holds stroma."""
