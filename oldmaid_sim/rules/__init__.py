"""What is played: cards, decks, the three games, strategies and presets."""
