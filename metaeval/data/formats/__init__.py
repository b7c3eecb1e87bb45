"""The layouts that the field has settled on, turned into ordinary tables."""
