"""Games that start from given hands, which are called positions.

`parsing` reads a position, `arrangements` counts the ways in which its unseen cards can lie, and
`sampling` draws one of those ways for each game.
"""
