"""The recursions for any number of states and any topology, exact on every input."""
