"""Games that start from given hands: reading them, and filling in their unseen cards."""
