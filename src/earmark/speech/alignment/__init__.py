"""Words as chains of states, and forced alignment with them."""
