"""The document model and its writers. It knows no analysis."""
