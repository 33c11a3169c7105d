"""From what an enumeration finds to a witness."""
