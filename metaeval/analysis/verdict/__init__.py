"""The results, said in a few plain sentences."""
