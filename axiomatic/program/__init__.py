"""The one intermediate representation that every front end produces."""
