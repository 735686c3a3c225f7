"""The essay as HTML."""
