"""Voices grouped into topics, topics into themes, and a name for each."""
