"""What an owner allows, and what no node accepts."""
