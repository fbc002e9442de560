"""Old Maid's rules, engines, solver and wording. Start from `game`."""
