"""From results to text: logs, JSON, stories and pictures."""
