"""Old Maid's rules, engines, solver and wording. `family` ties them together."""
