"""The last step where only labels are released: P0's questions, and the joint model's answers."""
