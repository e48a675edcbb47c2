"""What the tests and scripts share: a real control plane, and the programs that it needs."""
