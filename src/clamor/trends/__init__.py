"""What changes over time, what that makes urgent, and how to say it."""
