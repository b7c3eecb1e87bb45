"""Each tool's export or log, and each of the field's layouts, turned into ordinary tables."""
