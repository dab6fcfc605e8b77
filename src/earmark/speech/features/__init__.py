"""From sound to the frames that an acoustic model scores."""
