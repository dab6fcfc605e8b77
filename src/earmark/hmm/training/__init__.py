"""From data to parameters: first guesses, the search among them, EM and when it stops."""
