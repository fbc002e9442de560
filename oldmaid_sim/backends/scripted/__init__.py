"""Runs a user's plain Python on a checked table of cards, either as it is or compiled.

A script is an instance of a class that a user has written: a house rule or a card game. A family
describes its order of play as a `Program`, and the two engines here play any program.
"""
