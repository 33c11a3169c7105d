"""How a program is compiled for the family of its model: memory orders become fences and tags."""
