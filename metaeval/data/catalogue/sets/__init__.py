"""One declaration and one reader for each public set."""
