"""The rules of the gate. `table` gives their order, and the other modules their pure checks."""
