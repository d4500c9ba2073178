"""Live services as posts."""
