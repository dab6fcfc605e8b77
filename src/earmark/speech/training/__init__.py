"""From takes to an acoustic model: enrolment, held-out estimates, and a review of the takes."""
