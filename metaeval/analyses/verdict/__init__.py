"""Which metric to use, given what the analyses found."""
